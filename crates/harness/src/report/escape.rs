//! Text that shows as itself in Markdown and in LaTeX.

pub(super) fn markdown(text: &str) -> String {
    let is_letter = |next: Option<char>| next.is_some_and(char::is_alphanumeric);
    let is_in_word = |at: usize| {
        is_letter(text[..at].chars().next_back()) && is_letter(text[at + 1..].chars().next())
    };
    let escaped = |(at, c): (usize, char)| match c {
        '_' if is_in_word(at) => c.into(),
        _ if "\\|*_`[]<>&~$".contains(c) => format!("\\{c}"),
        _ if c.is_control() => " ".into(),
        _ => c.into(),
    };
    text.char_indices().map(escaped).collect()
}

/// Characters that pdfLaTeX sets only in mathematics, each followed by its code there.
const SYMBOLS: &str = r"<< >> || −- ≤\leq ≥\geq ≠\neq ≈\approx ∞\infty ∈\in √\surd ∑\sum ∇\nabla ∂\partial
    ℓ\ell →\to ←\gets ′' ₀_0 ₁_1 ₂_2 ₃_3 ₄_4 ₅_5 ₆_6 ₇_7 ₈_8 ₉_9 ⁰^0 ⁴^4 ⁵^5 ⁶^6 ⁷^7 ⁸^8 ⁹^9 ⁺^+ ⁻^-
    α\alpha β\beta γ\gamma δ\delta ε\varepsilon ζ\zeta η\eta θ\theta ι\iota κ\kappa λ\lambda μ\mu ν\nu
    ξ\xi οo π\pi ρ\rho σ\sigma τ\tau υ\upsilon φ\varphi χ\chi ψ\psi ω\omega Γ\Gamma Δ\Delta Θ\Theta
    Λ\Lambda Ξ\Xi Π\Pi Σ\Sigma Φ\Phi Ψ\Psi Ω\Omega";

pub(super) fn latex(text: &str) -> String {
    let escaped = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        // At the start of a row, these would be read as options of the `\\` before it.
        '[' | '*' => format!("{{{c}}}"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '"' => "\\texttt{\"}".into(),
        _ if c.is_control() => " ".into(),
        _ => {
            let code = SYMBOLS.split_whitespace().find_map(|entry| entry.strip_prefix(c));
            code.map_or(c.into(), |code| format!("${code}$"))
        }
    };
    text.chars().map(escaped).collect()
}

/// The first character of a LaTeX text, outside its comments, that is beyond the Latin alphabets
/// and punctuation that pdfLaTeX knows.
pub(crate) fn beyond_pdflatex(source: &str) -> Option<char> {
    let mut characters = source.lines().filter(|line| !line.starts_with('%')).flat_map(str::chars);
    characters.find(|&c| c > 'ž' && !('‐'..='…').contains(&c))
}
