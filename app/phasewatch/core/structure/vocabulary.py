"""What the names that compilers' authors give their files, classes and functions tell."""

import re

from phasewatch.core.call_analysis.names import without_file

LEXER, PARSER = "lexer", "parser"

# Most patterns here stay strings, since they are slow to compile and few commands use them.

# By stage, the words that name it. The first that fits decides.
_STAGES = {
    "preprocessor": r"pp|cpp|pre ?proc\w*|macros?|(macro ?)?expan(d|der|sion)",
    LEXER: r"\w{0,2}lex(er|ing|ical)?|(?<!linear )scan(ner|ning)?|tokeni[sz]\w+",
    PARSER: r"\w{0,2}pars(e|er|ing)|grammar|reader",
    "resolver": r"resol(ve|ver|ution)|binder|rename|renamer|mangle|mangler",
    "checker": r"sema|semant\w*|(type ?)?check(er|ing)?|typ(er|ing)|infer(ence)?|analy[sz]\w+"
    r"|validat\w+|verif\w+|elab\w*",
    "lowering": r"lower(ing)?|desugar\w*|ir ?gen|il ?gen|translat\w+|transpil\w+|normali[sz]\w+",
    "optimiser": r"opt|opts|optimi[sz]\w+|compress(or)?|simplif\w+|inlin(e|er|ing)|peephole|dce|cse"
    r"|gvn|ssa|sccp|licm|mem2reg|(const ?)?fold(ing)?|passes",
    "allocator": r"reg(ister)? ?alloc\w*|rega|spill\w*|live(ness)?|linear scan|colou?ring",
    "generator": r"code ?gen\w*|c?gen|generat(e|or)|emit(ter)?|back ?end|isel|asm ?gen|^\w?code$"
    r"|x86|x64|amd64|arm(64)?|aarch64|riscv\w*|mips|llvm|qbe",
    "output": r"output|(pretty ?)?print(er)?|unpars\w+|assembl\w+|link(er)?|seriali[sz]\w+",
    "evaluator": r"\w?vm|interp\w*|eval\w*|exec(ute|utor)?",
    "collector": r"\w?gc",
}
_STAGE_WORDS = {stage: rf"\b({words})\b" for stage, words in _STAGES.items()}
_GRAMMAR = r"expr(ession)?s?|stmts?|statements?|decl(aration)?s?"
# What every stage uses. Its work belongs to the stage that asked for it.
_HELPER = (
    r"\b(util(s|ity|ities)?|helpers?|common|misc|support|base|compat|errors?|exception|diag\w*"
    r"|log(ger|ging)?|\w*hash\w*|\w*map|dict|\w?table|\w*set|lists?|vec(tor)?|arrays?|stack|queue"
    r"|bits?|\w?str(ing)?s?|strtab|intern\w*|buf(fer)?|utf\d*|unicode|chars?|arena|\w?mem(ory)?"
    r"|pool|\w?objects?|values?|tokens?|pos(ition)?|span|loc(ation)?)$|^\w?$"
)
# These are helpers too, but for such as `optimise_ast` and `register_allocator`.
_DATA = r"\b(ast|nodes?|trees?|alloc(ator)?)$"
# A pass is known by the rest of its name.
_VISITOR = r" ?\b(visit(or)?|walk(er)?|traver\w+)$"
_DRIVER = r"\b(main|driver|cli|cmd|command|app|api|lib)$"
_NEXT_TOKEN = (
    r"(\w{0,2}lex(er)?|scan(ner)?|tokeni[sz]er?|(next|get|read|scan|lex|fetch) ?tok(en)?s?)"
    r"( (next|one|raw|file|all|source|input))?$"
)
# Lambdas are numbered anew with each edit, and these say nothing to a reader.
_PLUMBING = re.compile(
    r"lambda|\{closure|\$_|\.func\d|__foreachbody|(^|[.:])<\w+>$|\.(fun|anon_fn)(_\d+|\[.*)?$"
    r"|::detail::|_short_backtrace"
)
_SAYS_NOTHING = re.compile(
    r"(call|apply|invoke|wrap|(.* )?wrapp(er|ed)|do ?it|inner|callback|cb|fn|func|name|value"
    r"|get|set|each|for each|map|iter|loop|aux|helper|impl|visit|walk|accept|descend|dispatch"
    r"|before|after|\w)( \d+)?"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+(?:\d+[a-z]*)?|\d+")


def stage_of(name: str) -> str | None:
    """The stage that a file, a folder or a class is named for. `parser_utils` is named for none."""
    words = re.sub(_VISITOR, "", _words(name))
    stage = next((stage for stage, known in _STAGE_WORDS.items() if re.search(known, words)), None)
    return (
        None
        if re.search(_HELPER, words) or (stage == PARSER and re.search(_DATA, words))
        else stage
    )


def is_helper(name: str) -> bool:
    words = re.sub(_VISITOR, "", _words(name))
    return not stage_of(name) and bool(re.search(_HELPER, words) or re.search(_DATA, words))


def is_grammar(name: str) -> bool:
    """A parser that is spread over files has one for each of these. So may a later stage."""
    return bool(re.fullmatch(_GRAMMAR, _words(name)))


def is_driver(name: str) -> bool:
    return bool(re.search(_DRIVER, _words(name)))


def reads_tokens(function: str) -> bool:
    return bool(re.match(_NEXT_TOKEN, _words(function)))


def is_plumbing(bare_name: str) -> bool:
    return bool(_PLUMBING.search(bare_name))


def says_something(bare_name: str) -> bool:
    return not (is_plumbing(bare_name) or _SAYS_NOTHING.fullmatch(_words(without_file(bare_name))))


def _words(name: str) -> str:
    return " ".join(_WORD.findall(name)).lower()
