//! Scripts in languages that skillpulse does not read, and shells other than sh.
