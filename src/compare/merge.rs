//! Joins the reports of a scan's shards into the report that one scan would have given.

use crate::model::{PartCheck, Report, Shard};

/// `parts` are named as the user gave them. The capability map is left for the caller to make again.
pub fn merge(mut parts: Vec<(String, Report)>) -> Result<Report, String> {
    check(&parts)?;
    parts.sort_by_key(|(_, report)| report.settings.shard.as_ref().map(|shard| shard.index));
    let mut parts = parts.into_iter().map(|(_, report)| report);
    let mut whole = parts.next().ok_or("give the report folder of each shard")?;
    (whole.settings.shard, whole.comparison, whole.history) = (None, None, Vec::new());
    for part in parts {
        whole.started = whole.started.min(part.started);
        whole.seconds = whole.seconds.max(part.seconds);
        whole.interrupted |= part.interrupted;
        whole.settings.sandbox = whole.settings.sandbox.or(part.settings.sandbox);
        whole.settings.inherited_variables.extend(part.settings.inherited_variables);
        let unsaid: Vec<_> = part.notices.into_iter().filter(|notice| !whole.notices.contains(notice)).collect();
        whole.notices.extend(unsaid);
        if let Some((agent, own)) = whole.agent.as_mut().zip(part.agent) {
            agent.usage += own.usage;
            agent.judge_usage += own.judge_usage;
            agent.judge_fit = agent.judge_fit.into_iter().chain(own.judge_fit).min();
            agent.stopped = agent.stopped.take().or(own.stopped);
        }
        whole.skills.extend(part.skills);
        whole.plugins.extend(part.plugins);
        whole.rules.extend(part.rules);
        let (check, own) = (&mut whole.self_check, part.self_check);
        check.ok &= own.ok;
        check.faults.extend(own.faults);
        if check.canaries.is_empty() || own.canaries.iter().any(|canary| !canary.ok) {
            check.canaries = own.canaries;
        }
        add(&mut check.rules, own.rules);
        add(&mut check.profiles, own.profiles);
    }
    whole.skills.sort_by(|a, b| a.path.cmp(&b.path));
    whole.plugins.sort_by(|a, b| a.path.cmp(&b.path));
    whole.self_check.profiles.sort_by(|a, b| a.id.cmp(&b.id));
    whole.self_check.faults.sort();
    whole.self_check.faults.dedup();
    whole.settings.inherited_variables.sort();
    whole.settings.inherited_variables.dedup();
    Ok(whole)
}

fn add(whole: &mut Vec<PartCheck>, more: Vec<PartCheck>) {
    for part in more {
        match whole.iter_mut().find(|known| known.id == part.id) {
            Some(known) => {
                known.results += part.results;
                known.input_valid &= part.input_valid;
                known.output_valid &= part.output_valid;
            }
            None => whole.push(part),
        }
    }
}

fn check(parts: &[(String, Report)]) -> Result<(), String> {
    let mut shards: Vec<(&String, &Shard)> = Vec::new();
    for (name, report) in parts {
        let shard =
            report.settings.shard.as_ref().ok_or(format!("{name} cannot be merged, because it was scanned without --shard and so is not one part of a split scan. Scan each part with --shard I/N, and merge those reports"))?;
        let (first_name, first) = (&parts[0].0, &parts[0].1);
        let unlike = match shards.first() {
            Some((_, known)) if known.count != shard.count => {
                format!("its scan was split into {} parts, not {}", shard.count, known.count)
            }
            _ if report.version != first.version => {
                format!("it is from skillpulse {}, not {}", report.version, first.version)
            }
            _ if report.settings.digest != first.settings.digest => "it had other settings or flags".into(),
            Some((_, known)) if known.library != shard.library => {
                "it comes from a scan of other skills, or of another commit".into()
            }
            _ => String::new(),
        };
        if !unlike.is_empty() {
            return Err(format!(
                "{name} (shard {}/{}) does not match {first_name}: {unlike}. Scan it again in the same way as the others",
                shard.index, shard.count
            ));
        } else if let Some((twin, _)) = shards.iter().find(|(_, known)| known.index == shard.index) {
            return Err(format!(
                "shard {}/{} is given twice, as {twin} and {name}. Give each once",
                shard.index, shard.count
            ));
        }
        shards.push((name, shard));
    }
    let count = shards.first().map_or(0, |(_, shard)| shard.count);
    let missing: Vec<_> = (1..=count)
        .filter(|index| shards.iter().all(|(_, shard)| shard.index != *index))
        .take(20)
        .map(|index| format!("{index}/{count}"))
        .collect();
    if missing.is_empty() {
        Ok(())
    } else {
        Err(format!("missing: shard {}. Give the report folder of every shard", missing.join(", shard ")))
    }
}
