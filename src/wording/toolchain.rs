//! What cannot be done with a language.

pub fn has_to_be_built(language: &str) -> String {
    format!(
        "code in {language} has to be built, which skillpulse does not do. \
         To check it, add a case in health.toml that builds and runs it"
    )
}
