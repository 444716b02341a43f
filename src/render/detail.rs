//! One skill or one case in a terminal: the raw log first, then the conclusion.

use super::questions::{self, Answer};
use super::terminal::{self, BOLD, DIM, verdict_style};
use super::text::{inert, one_line, shell_word};
use super::{ReadLog, gaps, prompts, proof, say, summary, tell};
use crate::language::{translated, word};
use crate::model::{CaseResult, Load, Origin, Report, Run, SkillReport, Verdict};
use crate::wording::proof as words;

/// Of the logs that the view of a whole skill shows.
const LAST_LINES: usize = 20;
const LOGS_PER_SKILL: usize = 3;

pub struct Detail<'a> {
    pub report: &'a Report,
    pub skill: &'a SkillReport,
    pub read_log: ReadLog<'a>,
    /// What a command needs to find this report again.
    pub report_flag: String,
}

fn column(term: &str, width: usize) -> String {
    super::text::padded(word(term), width)
}

fn judgement(case: &CaseResult) -> String {
    word(&translated(&case.judgement())).into()
}

fn ending(run: &Run) -> String {
    if let Some(seen) = &run.conversation {
        return format!("{}, {:.2} s, {} tokens", prompts::standing(seen), run.seconds, seen.usage.tokens());
    }
    let how = run.exit_code.map_or_else(
        || run.signal.map_or(format!("stopped ({})", run.ending), |signal| format!("signal {signal}")),
        |code| format!("exit {code}"),
    );
    format!("{how}, {:.2} s", run.seconds)
}

fn answers(out: &mut String, answers: &[Answer]) {
    if !answers.is_empty() {
        say!(out);
    }
    answers.iter().for_each(|Answer { question, answer }| tell!(out, "{DIM}{question}{DIM:#} {}", one_line(answer)));
}

impl Detail<'_> {
    fn streams(&self, run: &Run) -> [String; 2] {
        [run.kept_files.get("[transcript]").unwrap_or(&run.stdout), &run.stderr].map(|path| {
            (self.read_log)(path).map_or(format!("({path} is missing from the report folder)"), |bytes| {
                String::from_utf8_lossy(&bytes).into()
            })
        })
    }

    fn run(&self, out: &mut String, label: &str, run: &Run, most_lines: usize) {
        let (sign, first) = if run.conversation.is_some() { ('>', "transcript") } else { ('$', "stdout") };
        tell!(out, "{BOLD}── {}: {}{BOLD:#}", one_line(label), ending(run));
        say!(out, "{sign} {}", inert(&run.command));
        for (name, path) in run.inputs.iter().filter(|_| most_lines == usize::MAX) {
            tell!(out, "{DIM}given as {}:{DIM:#}", one_line(name.trim_matches(['[', ']'])));
            let text = String::from_utf8_lossy(&(self.read_log)(path).unwrap_or_default()).into_owned();
            text.lines().take(LAST_LINES).for_each(|line| say!(out, "{}", inert(line)));
            text.lines().nth(LAST_LINES).inspect(|_| tell!(out, "{DIM}The rest is in {path}.{DIM:#}"));
        }
        for (name, text) in [first, "stderr"].into_iter().zip(self.streams(run)).filter(|(_, text)| !text.is_empty()) {
            let (lines, skipped) = (text.lines(), text.lines().count().saturating_sub(most_lines));
            tell!(
                out,
                "{DIM}{name}{}:{DIM:#}",
                if skipped > 0 { format!(", without its first {skipped} lines") } else { String::new() }
            );
            lines.skip(skipped).for_each(|line| say!(out, "{}", inert(line)));
        }
        if let Some(seen) = &run.conversation {
            for point in &seen.points {
                tell!(
                    out,
                    "{DIM}judge:{DIM:#} {} {} {DIM}{}{DIM:#}",
                    if point.passed { "met:" } else { "UNMET:" },
                    one_line(&point.text),
                    one_line(&point.evidence)
                );
            }
            seen.reason
                .iter()
                .for_each(|reason| tell!(out, "{DIM}{}:{DIM:#} {}", prompts::standing(seen), one_line(reason)));
        }
        let requests = run.requests.iter().map(|request| format!("{} {}", request.method, request.url)).collect();
        for (name, items) in
            [("wrote", &run.files), ("blocked", &run.blocked_hosts), ("denied", &run.denied), ("requested", &requests)]
        {
            if !items.is_empty() {
                tell!(out, "{DIM}{name}:{DIM:#} {}", one_line(&items.join(", ")));
            }
        }
    }

    fn conclusion(&self, out: &mut String, case: &CaseResult) {
        say!(out, "\n{BOLD}{}: {}{BOLD:#}", one_line(&case.id), judgement(case));
        case.evidence.iter().chain(&case.notes).for_each(|text| tell!(out, "  {}", one_line(text)));
        proof::meaning(case).inspect(|meaning| tell!(out, "  {meaning}"));
        if let Some(site) = &case.crash_site {
            tell!(
                out,
                "  crashed at {}:{} | {}",
                one_line(&self.skill.locate(&site.file)),
                site.line,
                one_line(&site.source)
            );
        }
        if let Some((file, line)) = case.file.as_ref().zip(case.line) {
            tell!(out, "  the case is at {}:{line}", one_line(&self.skill.locate(file)));
        }
        case.cached.then(|| tell!(out, "  cached: this is an earlier scan's result; --no-cache runs it again"));
        proof::of_case(case)
            .iter()
            .for_each(|(label, text)| tell!(out, "  {}: {}", label.to_lowercase(), one_line(text)));
        if case.remedy.as_ref().is_some_and(crate::model::Remedy::needs_a_case) {
            tell!(out, "  health.toml lies beside SKILL.md and holds your own test cases; `skillpulse init` drafts it");
        }
        case.made_up.iter().for_each(|text| tell!(out, "  made up by skillpulse: {}", one_line(text)));
        case.host_folders.iter().for_each(|folder| {
            tell!(
                out,
                "  the case could read {}, because {} names it",
                one_line(&folder.path),
                one_line(&folder.variable)
            )
        });
        if let Some(output) = &case.output {
            tell!(
                out,
                "  output score under the {} profile: {} {}",
                one_line(&output.profile),
                output.score,
                one_line(&output.problems.join("; "))
            );
        }
        answers(out, &questions::about_case(self.skill, case));
    }

    fn command(&self, verb: &str, case: &str) -> String {
        let name = if self.skill.path == "." { &self.skill.name } else { &self.skill.path };
        format!("skillpulse {verb} {} {case}{}", shell_word(name), self.report_flag)
    }

    pub fn case(&self, case: &CaseResult) -> String {
        let mut out = String::new();
        case.setup.iter().for_each(|run| self.run(&mut out, "earlier step", run, usize::MAX));
        for (index, run) in case.runs.iter().enumerate() {
            if index > 0
                && run.conversation.as_ref().is_none_or(|seen| seen.points.is_empty())
                && self.streams(run) == self.streams(&case.runs[0])
            {
                tell!(out, "{BOLD}── run {}: {}{BOLD:#}, with the same output as run 1", index + 1, ending(run));
            } else {
                self.run(&mut out, &format!("run {}", index + 1), run, usize::MAX);
            }
        }
        for control in &case.control_runs {
            self.run(
                &mut out,
                &format!("for comparison, {} ({})", control.change, if control.passed { "passed" } else { "failed" }),
                &control.run,
                usize::MAX,
            );
        }
        self.conclusion(&mut out, case);
        let agent = self.report.agent.as_ref().filter(|_| case.prompt.is_some()).map(prompts::flags);
        let agent = summary::repro_flags(self.report) + &agent.unwrap_or_default();
        tell!(out, "\n{BOLD}Next:{BOLD:#} {}{agent}", self.command("repro", &shell_word(&case.id)));
        out
    }

    pub fn skill(&self) -> String {
        let (mut out, skill) = (String::new(), self.skill);
        let mut failed: Vec<_> = skill.cases.iter().filter(|case| !case.passed() && !case.runs.is_empty()).collect();
        failed.sort_by_key(|case| (!case.is_fatal(), !case.blames_skill(), case.origin));
        // With a zero, the other failures are beside the point.
        let telling = |case: &&&CaseResult| {
            case.is_fatal() || skill.score != Some(0) && (case.blames_skill() || case.origin == Origin::Declared)
        };
        for case in failed.iter().filter(telling).take(LOGS_PER_SKILL) {
            let run = case
                .runs
                .iter()
                .find(|run| {
                    run.conversation.as_ref().map_or(run.exit_code != Some(0), |seen| seen.passed == Some(false))
                })
                .unwrap_or(&case.runs[0]);
            self.run(&mut out, &case.id, run, LAST_LINES);
            self.conclusion(&mut out, case);
            say!(out);
        }
        for finding in &skill.findings {
            terminal::finding(&mut out, self.report, &skill.locate(&finding.file), finding, "", &|text, _| {
                one_line(text)
            });
        }
        if !skill.cases.is_empty() {
            tell!(out, "\n{BOLD}Cases{BOLD:#}");
        }
        skill.cases.iter().for_each(|case| say!(out, "  {} {}", column(&judgement(case), 28), one_line(&case.id)));
        if !skill.capabilities.is_empty() {
            tell!(out, "\n{BOLD}Capabilities{BOLD:#}, meaning what the skill can access; they cost no points");
        }
        for access in &skill.capabilities {
            tell!(
                out,
                "  {:20} {:24} {DIM}{}{DIM:#}",
                access.kind,
                one_line(&access.subject),
                one_line(&access.evidence)
            );
        }
        match self.report.plugins.iter().find(|plugin| skill.is_plugin && plugin.id() == skill.path) {
            Some(plugin) => super::plugins::installs(&mut out, plugin),
            None => {
                self.scripts(&mut out);
                self.arithmetic(&mut out);
                answers(&mut out, &questions::about_skill(skill));
            }
        }
        if let Some(case) = failed.first() {
            tell!(out, "\n{BOLD}Next:{BOLD:#} {}", self.command("show", &shell_word(&case.id)));
        }
        out.trim_start().into()
    }

    fn scripts(&self, out: &mut String) {
        let scripts = self.skill.proof.as_ref().map_or(&[][..], |proof| &proof.scripts);
        if !scripts.is_empty() {
            tell!(out, "\n{BOLD}Scripts{BOLD:#}");
        }
        for script in scripts {
            let lines = script.lines_run.map(|share| format!(", {} of its lines ran", words::percent(share)));
            tell!(
                out,
                "  {}  {}{DIM}{}{DIM:#}",
                column(script.state.as_str(), 9),
                one_line(&script.script),
                lines.unwrap_or_default()
            );
            let details = [
                ("only against", words::against(&script.against)),
                ("why", script.reason.clone()),
                ("remedy", script.advice.clone()),
                ("case", script.case.clone()),
            ];
            for (label, text) in details {
                text.inspect(|text| tell!(out, "{:13}{DIM}{label}:{DIM:#} {}", "", one_line(text)));
            }
        }
        let gaps = gaps::of([self.skill]);
        if !gaps.is_empty() {
            tell!(
                out,
                "\n{BOLD}Not checked{BOLD:#}, which costs no points. Each line says what to do, and what that would check:"
            );
        }
        gaps.iter().for_each(|gap| tell!(out, "  {}", one_line(&gap.headline())));
    }

    fn arithmetic(&self, out: &mut String) {
        let (skill, style) = (self.skill, verdict_style(self.skill.verdict));
        tell!(
            out,
            "\n{BOLD}{}: {}{BOLD:#}, {style}{}{style:#}, coverage {:.0}%",
            one_line(&skill.name),
            summary::score(skill),
            word(skill.verdict.as_str()),
            skill.coverage * 100.0
        );
        proof::of_skill(skill).inspect(|proof| tell!(out, "  proof: {proof}"));
        skill.reason.iter().for_each(|reason| tell!(out, "  {}", one_line(reason)));
        (skill.verdict == Verdict::Unverified).then(|| tell!(out, "  {}", words::WHY_NO_SCORE));
        for (dimension, value) in &skill.dimensions {
            let lost = skill.deductions.iter().filter(|deduction| deduction.dimension == *dimension);
            let lost: String = lost
                .map(|deduction| {
                    format!("  {:+} {}", -deduction.points, crate::model::shortened(&translated(&deduction.reason), 50))
                })
                .collect();
            let value = value.map_or("not measured, or does not apply".into(), |value| {
                let value = words::dimension(*dimension, Some(value), skill.verdict);
                format!("{value:>3} × {}", self.report.settings.weights.get(dimension).unwrap_or(&0))
            });
            tell!(out, "  {} {}{}", column(dimension.as_str(), 12), translated(&value), one_line(&lost));
        }
        if let Some((uncapped, score)) = skill.uncapped_score.zip(skill.score) {
            tell!(out, "  {} {}", column("cap", 12), translated(&words::cap(uncapped, score)));
        }
        let load = |(host, load): (&crate::model::Host, &Load)| format!("{host} {}", word(load.as_str()));
        tell!(out, "  agent programs: {}", skill.hosts.iter().map(load).collect::<Vec<_>>().join(", "));
        let Some(reviewed) = &skill.reviewed else { return };
        tell!(
            out,
            "  after your review decisions: {}",
            words::standing(reviewed.score, reviewed.verdict, reviewed.proof)
        );
        for decision in &reviewed.decisions {
            tell!(
                out,
                "    {} {}{}: {}",
                one_line(&decision.target),
                decision.ruling,
                if decision.lapsed { " (lapsed)" } else { "" },
                one_line(&decision.reason)
            );
        }
    }
}
