"""Random assembly that uses every form of instruction which the counter copies.

The program prints its registers and memory after each stretch. It reads only flags that
x86 defines, and holds no address in a register when it prints, so every run prints the same.
One kind of program moves itself into fresh memory, where it also writes and patches code.
"""

import random
import re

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
    "push {q}; push {q2}; call pop_two",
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
    "push %r10; push %r11; call pop_two",
]
# Each runs its code from 8 on, changes it, and so again.
PATCHES = [
    "8: add $0x11223344, %r{n}; 9: xorl ${i}, 9b-4(%rip)",
    "8: mov $1, %r{n}b; 9: add %r{n}, %rax; incb 9b-1(%rip)",
    "cmp %r{n}, %rax; jmp 8f; 8: sete %dl; 9: add %dl, %bl; xorb ${c}, 9b-2(%rip)",
    # A no-op becomes a jump, as at a JIT's safepoint.
    "8: .byte 0x66, 0x90; inc %r{n}; xorw $0x9066 ^ 0x03EB, 8b(%rip)",
    # What set the flags now reads them: add and adc.
    "cmp %r{n}, %rax; jmp 8f; 8: add %eax, %ebx; xorb $0x10, 8b(%rip)",
    # A call gets another target, as in an inline cache.
    "8: call two_functions; 9: xorb $1, toggle(%rip); movsbl toggle(%rip), %edx;"
    " lea two_functions - 9b(,%rdx,4), %edx; mov %edx, 9b-4(%rip); xor %edx, %edx",
    # Copied and VEX's in turn: nop and cld.
    "8: nop; not %r{n}; xorb $0x90 ^ 0xFC, 8b(%rip)",
]
MOVE_TO_FRESH_MEMORY = """
    mov $9, %eax; mov ${address}, %rdi; mov $end - _start, %esi; mov $7, %edx; mov $0x32, %r10d
    mov $-1, %r8; xor %r9d, %r9d; syscall
    mov %rax, %rdi; lea _start(%rip), %rsi; mov $end - _start, %ecx; rep movsb
    add $moved - _start, %rax; jmp *%rax
moved:
"""
FRAME = """
.globl _start
_start: {move}
    lea just_return(%rip), %rax; mov %rax, pointer(%rip)
    mov $158, %eax; mov $0x1002, %edi; lea data(%rip), %rsi; syscall  # Sets FS.
    sub $256, %rsp; xor %esi, %esi; xor %ecx, %ecx; xor %r11d, %r11d
{body}
    mov $60, %eax; xor %edi, %edi; syscall
just_return: ret
pop_two: ret $16
two_functions: inc %rbp; ret; dec %rbp; ret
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
{section}
.balign 16
data: .fill 512, 1, 0x5a
pointer: .quad 0, 0
toggle: .byte 0
room: .fill 1024
end:
"""
OUTSIDE = r"\b(data|pointer|just_return|pop_two|return_elsewhere|in_another_function|jump_onward)\b"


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


def patch(rng):
    fields = {"n": rng.randrange(8, 16), "i": rng.getrandbits(31), "c": rng.randrange(1, 16)}
    return f"push $3; 10: {rng.choice(PATCHES).format(**fields)}; decq (%rsp); jnz 10b; pop %rdi"


def new_function(rng, name):
    """It is written over parts of earlier ones, and called."""
    place = f"room + {rng.choice([0, 0, 0, rng.randrange(64)])}"
    body = "; ".join(instruction(rng) for _ in range(rng.randrange(1, 6)))
    body = re.sub(OUTSIDE, rf"\1 + ({name} - ({place}))", body)
    call = rng.choice([f"call {place}", f"lea {place}(%rip), %rdi; call *%rdi"])
    # Its instructions use the top of the stack, so it keeps its return address elsewhere.
    return (
        f"jmp {name}_end; {name}: mov $0, %edi; pop %fs:520; {body}; push %fs:520; ret;"
        f" {name}_end: lea {name}(%rip), %rsi; lea {place}(%rip), %rdi;"
        f" mov ${name}_end - {name}, %ecx; rep movsb; mov $0, %esi; {call}"
    )


def random_program(seed, stretches, generated_at=None):
    rng = random.Random(seed)
    places = [("mov", name, 128 + 8 * n) for n, name in enumerate(REGISTERS["q"])]
    places += [("movups", f"%xmm{n}", 256 + 16 * n) for n in range(16)]
    lines = [f"movq $0, {offset}(%rsp)" for offset in range(0, 256, 8)]
    for number in range(stretches):
        lines += [f"movabs ${rng.getrandbits(63)}, {r}" for r in rng.sample(REGISTERS["q"], 4)]
        if generated_at:
            lines += [patch(rng), new_function(rng, f"function_{number}")]
        lines += [*(instruction(rng) for _ in range(20)), "call print"]
    return FRAME.format(
        move=MOVE_TO_FRESH_MEMORY.format(address=generated_at) if generated_at else "",
        section=".text" if generated_at else ".data",
        body="\n".join(lines),
        save="; ".join(f"{move} {name}, data+{offset}(%rip)" for move, name, offset in places),
        restore="; ".join(f"{move} data+{offset}(%rip), {name}" for move, name, offset in places),
    )
