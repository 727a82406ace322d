"""Random assembly that uses every form of instruction which the counter copies.

The program prints its registers and memory after each stretch. It reads only flags that
x86 defines, and holds no address in a register when it prints, so every run prints the same.
"""

import random

LEGACY = ["ax", "cx", "dx", "bx", "bp", "si", "di"]
REGISTERS = {
    "q": [f"%r{name}" for name in LEGACY] + [f"%r{n}" for n in range(8, 16)],
    "l": [f"%e{name}" for name in LEGACY] + [f"%r{n}d" for n in range(8, 16)],
    "w": [f"%{name}" for name in LEGACY] + [f"%r{n}w" for n in range(8, 16)],
    "b": ["%al", "%cl", "%dl", "%bl", "%bpl", "%sil", "%dil"] + [f"%r{n}b" for n in range(8, 16)],
}
HIGH_BYTES = ["%ah", "%ch", "%dh", "%bh"]
CONDITIONS = "o no b ae e ne be a s ns p np l ge le g"

# {s} is a size, {r} a register and {m} a register or memory of that size, {x} a vector register,
# {v} a wide one, {a} memory, {y} either. "a/b" picks one. What follows "cmp" may read any flag.
FORMS = [
    "add/or/and/sub/xor/cmp/test/mov{s} {r}, {m}",
    "add/or/and/sub/xor/cmp/mov{s} {m}, {r2}",
    "add/or/and/sub/xor/cmp/test/mov{s} ${i}, {m}",
    "xor{s} {r}, {r}",
    "not/neg/inc/dec/mul/imul/shl/shr/sar/rol/ror{s} {m}",
    "shl/shr/sar/rol/ror{s} ${n}, {m}",
    "shl/shr/sar/rol/ror{s} %cl, {m}",
    "addb/xorb/movb/cmpb {h}, {h2}",
    "movb/testb/andb $77, {h}",
    "movzbl/movsbl {h}, %esi",
    "movzbl {h}, %ebp",
    "movzbl/movsbl {b}, {l}",
    "movzbw/movsbw {b}, {w}",
    "movzwq/movswq {w}, {q}",
    "movslq {l}, {q}",
    "movabs ${big}, {q}",
    "lea {n}({q},{q2},4), {l}",
    "lea -999(,{q},8), {q2}",
    "imul {q}, {q2}",
    "imul ${i}, {w}, {w2}",
    "imul ${i}, {a}, {l}",
    "bswap {q}",
    "cbtw/cwtl/cltq/cwtd/cltd/cqto/nop/endbr64",
    "or $1, {q}; bsf/bsr {q}, {q2}",
    "bt/bts/btr {q}, {q2}; setc {b}",
    "btq/btsq/btrq/btcq ${n}, {a}; setc {b}",
    "xor %edx, %edx; or $1, %r9; div %r9",
    "push {q}; push ${i}; pushq {a}; pop {q2}; pop %r12; pop {q}",
    "push %rsp; pop {q}; sub %rsp, {q}",
    "push %rbp; mov %rsp, %rbp; sub $40, %rsp; movl ${i}, -8(%rbp); mov -8(%rbp), %eax; leave",
    "lea data(%rip), {q}; mov $3, {other}; addl $5, 8({q},{other},4); mov ({q}), {q}",
    "mov {q}, %fs:8; add %fs:8, {q2}",
    "movups/movaps/movdqa/movdqu/movss/movsd/movq {y}, {x}",
    "movups/movaps/movdqa/movdqu/movss/movsd/movq {x}, {y}",
    "movlps/movhps {a}, {x}",
    "movlps/movhps {x}, {a}",
    "movhlps/movlhps/pxor/xorps {x}, {x2}",
    "pxor/xorps {x}, {x}",
    "pand/pandn/por/andps/orpd/paddq/paddd/psubb/pcmpeqb/pcmpgtd/punpcklqdq/packuswb {y}, {x}",
    "pshufd/shufps/shufpd ${n}, {y}, {x}",
    "movq {q}, {x}",
    "movd/pmovmskb {x}, {l}",
    "xchg {q}, {q2}",
    "lock xadd {q}, {a}; lock cmpxchg {q2}, {a}; lock orb $3, {a}; mfence",
    "shld/shrd ${n}, {q}, {q2}",
    "popcnt/tzcnt/lzcnt/crc32 {q}, {q2}",
    "andn/shlx/sarx/pdep/bzhi/mulx {q}, {q2}, {other}",
    "rorx ${n}, {q2}, {q}",
    "lea data+{n}(%rip), %rdi; mov ${n}, %ecx; rep stosb; xor %edi, %edi",
    "lea data(%rip), %rsi; lea 99(%rsi), %rdi; mov $3, %ecx; {way}; rep movsq; cld;"
    " sub %rdi, %rsi; xor %edi, %edi",
    "pshufb/pmulld/pmaxsd/pcmpeqq {y}, {x}",
    "palignr/pblendw ${n}, {y}, {x}",
    "pinsrq $1, {q}, {x}; pextrb ${n}, {x2}, {l}",
    "cvtsi2sd {l}, {x}; cvtsi2sd {l2}, {x2}; mulsd/addsd/maxsd {x}, {x2}; cvttsd2si {x2}, {q}",
    "vpaddb/vpxor/vpcmpeqd/vpminub/vpshufb {v}, {v2}, {v}",
    "vmovdqu {a}, {v}; {gap}; vextracti128 $1, {v}, {x}",
    "vpbroadcastb {x}, {v}; vpmovmskb {v2}, {l}",
    "vzeroupper",
    "lea 3f(%rip), {q}; jmp *{q}; ud2; 3: mov $0, {q}",
    "lea just_return(%rip), {q}; call *{q}; mov $0, {q}",
    "mov $3, {q}; 4: dec {q}; jnz 4b",
    "cld",  # VEX's, so that the two kinds of block meet.
    "cmp{s} {r}, {m}; {gap}; adc/sbb{s} {r2}, {m}",
    "cmp{s} {r}, {m}; {gap}; set{c} {b}",
    "cmp{s} {r}, {m}; {gap}; cmov{c} {l}, {l2}",
    "cmp{s} {r}, {m}; {gap}; j{c} 1f; not {q}; 1: set{c2} {b}",
    "cmp{s} {r}, {m}; j{c} 1f; not {q}; j{c2} 1f; bswap {l}; 1: add {q}, {q2}",
]
# What may come between setting the flags and reading them.
GAPS = [
    "nop",
    "jmp 2f; 2: nop",
    "call just_return",
    "call *pointer(%rip)",
    "call return_elsewhere; ud2",
    "jmp 2f; 2: inc %r10",
    "jmp 2f; 2: shl $0, %r10",
    "jmp 2f; 2: mov $0, %ecx; shl %cl, %r10",
    "cld",
    "jmp 6f; 5: jmp 7f; 6: jmp 5b; 7: nop",
    "call in_another_function",
    "call jump_onward",
]
FRAME = """
.globl _start
_start: mov $158, %eax; mov $0x1002, %edi; lea data(%rip), %rsi; syscall  # Sets FS.
    sub $256, %rsp; xor %esi, %esi; xor %ecx, %ecx; xor %r11d, %r11d
{body}
    mov $60, %eax; xor %edi, %edi; syscall
just_return: ret
.type in_another_function, @function
in_another_function: jmp just_return
.size in_another_function, . - in_another_function
.type jump_onward, @function
jump_onward: jmp *pointer(%rip)
.size jump_onward, . - jump_onward
return_elsewhere: push %rax; mov 8(%rsp), %rax; lea 2(%rax), %rax; mov %rax, 8(%rsp); pop %rax; ret
print: {save}
    mov $1, %eax; mov $1, %edi; lea data(%rip), %rsi; mov $512, %edx; syscall
    {restore}; ret
.data
.balign 16
data: .fill 512, 1, 0x5a
pointer: .quad just_return
"""


def instruction(rng):
    size = rng.choice("qlwb")
    memory = rng.choice(["data+{}(%rip)", "{}(%rsp)"]).format(16 * rng.randrange(8))
    fields = {"s": size, "a": memory, "gap": rng.choice(GAPS), "n": rng.randrange(32)}
    pools = REGISTERS | {
        "r": REGISTERS[size],
        "h": HIGH_BYTES,
        "x": [f"%xmm{n}" for n in range(16)],
        "v": [f"%ymm{n}" for n in range(16)],
        "way": ["nop", "add $16, %rsi; std"],
        "c": CONDITIONS.split(),
    }
    for name, pool in pools.items():
        fields |= {name: rng.choice(pool), f"{name}2": rng.choice(pool)}
    fields |= {
        "m": rng.choice([memory, rng.choice(REGISTERS[size])]),
        "y": rng.choice([memory, fields["x2"]]),
        "other": rng.choice([name for name in REGISTERS["q"] if name != fields["q"]]),
        "i": rng.randrange(-128, 128) * (1 if size == "b" else rng.choice([1, 251])),
        "big": rng.getrandbits(63),
    }
    parts = []
    for part in rng.choice(FORMS).split("; "):
        names, _, operands = part.partition(" ")
        suffix = "{s}" if names.endswith("{s}") else ""
        parts.append(f"{rng.choice(names.removesuffix(suffix).split('/'))}{suffix} {operands}")
    return "; ".join(parts).format(**fields)


def random_program(seed, stretches):
    rng = random.Random(seed)
    places = [("mov", name, 128 + 8 * n) for n, name in enumerate(REGISTERS["q"])]
    places += [("movups", f"%xmm{n}", 256 + 16 * n) for n in range(16)]
    lines = [f"movq $0, {offset}(%rsp)" for offset in range(0, 256, 8)]
    for _ in range(stretches):
        lines += [f"movabs ${rng.getrandbits(63)}, {r}" for r in rng.sample(REGISTERS["q"], 4)]
        lines += [*(instruction(rng) for _ in range(20)), "call print"]
    return FRAME.format(
        body="\n".join(lines),
        save="; ".join(f"{move} {name}, data+{offset}(%rip)" for move, name, offset in places),
        restore="; ".join(f"{move} data+{offset}(%rip), {name}" for move, name, offset in places),
    )
