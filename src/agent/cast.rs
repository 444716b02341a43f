//! The skills that an agent has in one conversation, and how they get into its private home.

use std::io;
use std::path::PathBuf;

use super::Desk;
use super::script::quoted;
use super::transcript::letters;
use crate::config::agents::Driving;
use crate::process::supervise::Job;
use crate::sandbox::view::View;
use crate::skill::place::Listed;
use crate::skill::{ENTRY, Skill, read_bytes};

const MARKS: usize = 3;
/// Beside the entry file, this bears on whether a host offers a skill.
const POLICY: &str = "agents/openai.yaml";

#[derive(Debug, Clone)]
pub struct Cast {
    /// The skill under test, whether or not it is installed.
    pub subject: Listed,
    pub installed: Vec<Listed>,
    /// The subject's body, where it is called by name.
    pub called: Option<String>,
    /// Lines of the subject's body, by which a request is known to hold it.
    pub marks: Vec<String>,
    /// Whether all that matters is which skill the model picks. Only entry files are installed then.
    pub is_choice: bool,
}

impl Cast {
    fn new(skill: &Skill, installed: Vec<Listed>, avoided: &str) -> Self {
        // Hosts replace variables and run commands in a body.
        let steady = skill.body().lines().flat_map(|line| line.split(['$', '`']).next()).map(letters);
        let mut marks: Vec<_> = steady.filter(|mark| !mark.is_empty()).collect();
        marks.sort_by_key(|mark| std::cmp::Reverse(mark.len()));
        let (subject, avoided) = (Listed::of(skill), letters(avoided));
        let description = letters(&subject.description);
        let marks = marks
            .into_iter()
            .filter(|mark| !avoided.contains(mark) && !description.contains(mark))
            .take(MARKS)
            .collect();
        Self { subject, installed, called: None, marks, is_choice: false }
    }

    pub fn calling(skill: &Skill, companions: &[PathBuf], prompt: &str) -> Self {
        let installed = [Listed::of(skill)].into_iter().chain(companions.iter().filter_map(|dir| Listed::read(dir)));
        Self { called: Some(skill.body().into()), ..Self::new(skill, installed.collect(), prompt) }
    }

    pub fn offering(skill: &Skill, rivals: Vec<Listed>, prompt: &str) -> Self {
        let texts = rivals.iter().filter_map(|rival| read_bytes(&rival.dir.join(ENTRY)).ok());
        let avoided: String =
            texts.map(|text| String::from_utf8_lossy(&text).into_owned()).chain([prompt.into()]).collect();
        let mut installed: Vec<_> = rivals.into_iter().chain([Listed::of(skill)]).collect();
        // A place at either end of the catalogue would favour it.
        installed.sort_by(|a, b| a.name.cmp(&b.name));
        let mut cast = Self { is_choice: true, ..Self::new(skill, installed, &avoided) };
        // A few common words could be in any request.
        cast.marks.retain(|mark| mark.len() >= 24);
        cast
    }

    pub fn without(skill: &Skill, prompt: &str) -> Self {
        Self::new(skill, Vec::new(), prompt)
    }

    pub fn find(&self, name: &str) -> Option<&Listed> {
        self.installed
            .iter()
            .find(|skill| skill.name == name)
            .or_else(|| self.installed.iter().find(|skill| skill.folder() == name))
    }

    pub fn entry_file(&self, name: &str, driving: &Driving, view: &View) -> PathBuf {
        view.home.join(&driving.skills).join(self.find(name).map_or(name, Listed::folder)).join(ENTRY)
    }

    pub(super) async fn install(&self, desk: &mut Desk<'_>, driving: &Driving) -> io::Result<()> {
        let (view, mut files, mut links) = (desk.view, Vec::new(), String::new());
        for skill in &self.installed {
            let folder = format!("~/{}/{}", driving.skills, skill.folder());
            let whole = if skill.dir == view.source { Some(view.skill.clone()) } else { view.inside(&skill.dir) };
            match whole.filter(|_| !self.is_choice) {
                Some(whole) => {
                    links += &format!(
                        " && ln -s {} {}",
                        quoted(&whole.to_string_lossy()),
                        quoted(&format!("./{}", skill.folder()))
                    )
                }
                None => files.extend([ENTRY, POLICY].iter().filter_map(|name| {
                    let file = Some(skill.dir.join(name)).filter(|file| {
                        *name == ENTRY || !file.is_symlink() && !file.parent().is_some_and(|up| up.is_symlink())
                    })?;
                    Some((format!("{folder}/{name}"), read_bytes(&file).ok()?))
                })),
            }
        }
        files.push((format!("~/{}/", driving.skills), Vec::new()));
        desk.sandbox.write(&files).await?;
        if !links.is_empty() {
            desk.sandbox.run(Job { line: format!("cd ~/{}{links}", driving.skills), ..desk.job.clone() }, &[]).await?;
        }
        Ok(())
    }
}
