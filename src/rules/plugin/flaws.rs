//! What reading a plugin's files found, as findings that name the hosts concerned.

use std::collections::BTreeMap;

use crate::config::hosts::listed;
use crate::model::{Finding, Host, Severity};
use crate::parse::text;
use crate::rules::{Draft, Findings};
use crate::skill::plugin::Plugin;
use crate::skill::plugin::file::{Effect, Flaw};

pub fn message(flaw: &Flaw, hosts: &[Host]) -> String {
    let effect = match flaw.effect {
        Effect::RefusesMarketplace => "the whole marketplace is refused by",
        Effect::Refuses => "the install is refused by",
        Effect::LoadsNothing => "nothing of the plugin is loaded by",
        Effect::LeavesOut => "left out by",
        Effect::Harmless => return flaw.fact.clone(),
    };
    format!("{}: {effect} {}", flaw.fact, listed(hosts))
}

pub fn report<'f>(flaw: &Flaw, hosts: &[Host], out: &'f mut Findings) -> &'f mut Draft {
    let draft = out.add(flaw.rule, &flaw.subject, (&flaw.file.name, flaw.line), message(flaw, hosts));
    (draft.finding.severity, draft.finding.source) = (flaw.severity, text::excerpt(&flaw.file.text, flaw.line));
    draft.remedy(flaw.remedy.clone())
}

/// One finding for each flaw. `has_other_host` says that the scan also judges for hosts that the files are made for.
pub fn of_plugin(plugin: &Plugin, has_other_host: bool) -> Vec<Finding> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (host, is_borrowed, flaw) in &plugin.flaws {
        let is_aside = *is_borrowed && has_other_host;
        groups.entry((&flaw.file.name, flaw.rule, &flaw.subject)).or_default().push((is_aside, flaw, *host));
    }
    let mut out = Findings::default();
    for mut group in groups.into_values() {
        group.sort_by_key(|(is_aside, flaw, host)| (*is_aside, flaw.effect, *host));
        let (is_aside, flaw, _) = group[0];
        // A host that the author never promised is worth a word only where it cannot install the plugin at all.
        if is_aside && flaw.effect > Effect::Refuses {
            continue;
        }
        let mut hosts: Vec<_> = group.iter().filter(|(_, own, _)| own.effect == flaw.effect).map(|it| it.2).collect();
        hosts.dedup();
        report(flaw, &hosts, &mut out).soften_if(is_aside, Severity::Note);
    }
    out.0.into_iter().map(|draft| draft.finding).collect()
}
