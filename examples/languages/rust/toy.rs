use std::collections::HashSet;

const RECHECKS: usize = 0;

struct Statement {
    name: String,
    left: String,
    right: String,
}

#[inline(never)]
fn parse_program(text: &str) -> Vec<Statement> {
    let statement = |line: &str| {
        let words: Vec<_> = line.split(' ').collect();
        Statement { name: words[0].into(), left: words[2].into(), right: words[4].into() }
    };
    text.lines().map(statement).collect()
}

#[inline(never)]
fn check_names(program: &[Statement]) -> usize {
    let mut known = HashSet::new();
    let mut unknown = 0;
    for each in program {
        unknown += !known.contains(&each.left) as usize + !known.contains(&each.right) as usize;
        known.insert(&each.name);
    }
    unknown + (0..RECHECKS).filter(|i| !known.contains(&program[i % program.len()].name)).count()
}

fn main() {
    let text = std::fs::read_to_string(std::env::args().nth(1).unwrap()).unwrap();
    let program = parse_program(&text);
    let mut output = format!("; {} unknown\n", check_names(&program));
    let _ = std::fs::metadata("/proc/phasewatch/emit");
    for each in &program {
        output += &format!("add {}, {}, {}\n", each.name, each.left, each.right);
    }
    print!("{output}");
}
