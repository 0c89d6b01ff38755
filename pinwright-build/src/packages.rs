//! Puts packages before the files that use them, as Verilator needs and `*.sv` does not give.

/// The order in which to read these texts, as close to the given one as can be.
pub(crate) fn order(texts: &[String]) -> Vec<usize> {
    let declared = texts.iter().enumerate().flat_map(|(file, text)| {
        let names = text.lines().filter_map(|line| line.trim_start().strip_prefix("package "));
        names.filter_map(move |name| Some((format!("{}::", name.split_once(';')?.0.trim()), file)))
    });
    let declared: Vec<_> = declared.collect();
    let (mut seen, mut order) = (vec![false; texts.len()], Vec::new());
    for first in 0..texts.len() {
        let mut stack = if seen[first] { Vec::new() } else { vec![first] };
        while let Some(&file) = stack.last() {
            seen[file] = true;
            match declared.iter().find(|(scope, home)| !seen[*home] && texts[file].contains(scope))
            {
                Some(&(_, home)) => stack.push(home),
                None => order.extend(stack.pop()),
            }
        }
    }
    order
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_package_moves_ahead_of_its_first_user() {
        let texts =
            ["`define A", "module m; import b::*;", "package a;", "package b;\na::x", "module n;"];
        assert_eq!(super::order(&texts.map(String::from)), [0, 2, 3, 1, 4]);
    }
}
