//! The words in a sentence or a name.

/// Splits a text at spaces, punctuation and capitals, and gives its words in lower case.
pub fn split_words(text: &str) -> Vec<String> {
    // Chinese and Japanese put no spaces between words, so each character counts as one.
    let is_ideograph = |c| ('\u{3040}'..='\u{9fff}').contains(&c);
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in text.chars() {
        let starts_word = (previous.is_lowercase() && c.is_uppercase()) || is_ideograph(c) || is_ideograph(previous);
        if starts_word {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
        previous = c;
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
}
