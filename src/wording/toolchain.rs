//! What cannot be done with a language.

pub fn has_to_be_built(language: &str) -> String {
    format!(
        "code in {language} has to be built, and skillpulse builds nothing. \
         To check it, declare a case in health.toml that builds and runs it"
    )
}
