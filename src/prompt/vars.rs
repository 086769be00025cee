//! The values that the prompt templates are given, cut to fit.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};

use super::change::plain_diff;
use super::map;
use super::trim::{decoded, imports, without_repeats, without_underlines};
use super::{Finding, RANK_LABELS, ReviewInput, Task, Turn};
use crate::record::{
    Attack, Candidate, DIFFERENCE_AUTHOR, Difference, Job, Part, Patch, Status, Trial, TurnKey,
};
use crate::suspects::{Excerpt, readable};
use crate::text;

/// A file up to this size is shown whole, so that its imports and helpers are seen.
const WHOLE_FILE_BYTES: usize = 3000;
const SHOWN_FAILURES: usize = 3;
const OUTLINED: usize = 25;
/// Where a repo has both, one is mostly a link or a pointer to the other, so the longer is shown.
const GUIDANCE: [&str; 2] = ["CLAUDE.md", "AGENTS.md"];
/// No proposer is sent to a suspect that is less likely than this beside the first.
const LEAST_START_WEIGHT: f64 = 0.1;

pub struct TemplateVars<'a> {
    pub turn: &'a Turn,
    /// About how much there is room for; each part takes its share.
    pub bytes: usize,
    /// The source of a change has this room, however little the other parts get.
    pub share_bytes: usize,
    pub is_small: bool,
}

impl TemplateVars<'_> {
    pub fn all(&self) -> Value {
        let Turn { case, steers, vetoes, .. } = self.turn;
        let mut whole_files = HashSet::new();
        let (code, left_out) = self.excerpts(
            case.suspects.likely(),
            self.bytes / 3 * if case.change.is_some() || self.turn.exposes() { 1 } else { 2 },
            &mut whole_files,
        );
        let (tests, _) = self.excerpts(&case.suspects.tests, self.bytes / 6, &mut whole_files);
        let shown = code.iter().chain(&tests).filter_map(|excerpt| excerpt["text"].as_str());
        let failure = self.failure_beside(
            &case.baseline,
            shown.flat_map(str::lines).map(|line| line.trim().into()).collect(),
        );
        let outline = left_out
            .iter()
            .take(OUTLINED)
            .map(|each| format!("{}:{} {}", each.path, each.lines.start, each.name));
        let vetoes =
            vetoes.iter().map(|(patch, reason)| json!({ "diff": self.diff(patch), "reason": reason }));
        let (change, review) = self.turn.review.as_ref().map(|review| self.review(review)).unzip();
        let is_miss = |finding: &Finding| !finding.stands() && finding.attack.difference.is_none();
        let has_snippets = |name: &String| ["python", "javascript", "typescript"].contains(&name.as_str());
        json!({
            "small": self.is_small,
            "complaint": case.complaint.as_ref().map(|complaint| text::head_and_tail(complaint, self.bytes / 4)),
            "test_command": case.test_command,
            "test_dir": case.test_dir,
            "runner": case.runner,
            "failure": (!case.nothing_fails).then_some(failure),
            "change": change,
            "review": review,
            "differences": self.differences(),
            "has_two_versions": self.turn.versions().is_some(),
            "snippet_language": case.languages().into_iter().find(has_snippets),
            "findings": self.findings(|finding| finding.stands() && finding.attack.merged_into.is_none() && !self.turn.exposes() && !self.is_about(&finding.attack)),
            "misses": self.findings(|finding| is_miss(finding) && self.turn.exposes()),
            "around": self.around(&code),
            "remembered": self.remembered(),
            "is_proposer": matches!(self.turn.task, Task::Propose | Task::Answer { .. }),
            "code": code,
            "outline": outline.collect::<Vec<_>>().join("\n"),
            "map": self.turn.exposes().then(|| map::of(&*case.files, &case.suspects, self.bytes / 10)).filter(|_| case.change.is_none()),
            "tests": tests,
            "remarks": self.remarks(),
            "steers": steers,
            "pins": self.pins(),
            "vetoes": vetoes.collect::<Vec<_>>(),
            "guidance": self.guidance(),
            "notes": text::head_and_tail(&case.notes.join("\n"), self.bytes / 15),
            "missing": case.missing.as_ref().map(|it| json!({ "path": it.path, "signature": it.signature })),
            "part": self.turn.part.as_ref().map(Part::to_string),
            "tools": self.turn.options.has_tools,
            "setup": case.setup,
            "may_look": self.turn.options.looks > 0,
            "extra": self.turn.options.extra,
            "test_paths": self.turn.test_paths,
            "advice": self.advice(),
            "task": self.task(&left_out),
        })
    }

    /// The diff of the change, and what else a review's prompts say.
    fn review(&self, review: &ReviewInput) -> (String, Value) {
        let shares = review.change.shares(self.share_bytes);
        // A turn that is about findings gets the share in which the first of them lies.
        let mut open = self.turn.findings.iter().filter(|it| it.stands() || self.is_about(&it.attack));
        let of_finding =
            open.find_map(|Finding { attack, .. }| match (attack.turn.as_ref(), &attack.difference) {
                (Some(TurnKey { job: Job::AttackShare { part, .. }, .. }), _) => Some(*part as usize - 1),
                (_, difference) => {
                    let path = difference.as_ref()?.place.path.as_str();
                    shares.iter().position(|share| share.paths.contains(&path))
                }
            });
        let index =
            review.part.map(|part| part as usize - 1).or(of_finding).unwrap_or(0).min(shares.len() - 1);
        let share = &shares[index];
        let (others, mut left_out) = review.change.others((self.bytes / 2).saturating_sub(share.diff.len()));
        let mut elsewhere: Vec<_> = shares.iter().flat_map(|other| other.paths.iter().copied()).collect();
        elsewhere.retain(|path| !share.paths.contains(path));
        elsewhere.dedup();
        left_out.splice(..0, elsewhere);
        let cut = |words: &str, share: usize| text::head_and_tail(words.trim(), self.bytes / share);
        let vars = json!({
            "part": index + 1,
            "parts": shares.len(),
            "left_out": cut(&left_out.join("\n"), 20),
            "commits": cut(&review.commit_messages.join("\n\n"), 12),
            "changelog": cut(&review.change.changelog, 12),
            "is_refactor": review.is_refactor,
            "was_compared": review.was_compared,
            "unnoticed": cut(&review.unnoticed.join("\n"), 30),
        });
        let diff = format!("{}{others}", share.diff);
        (if diff.is_empty() { "[…]".into() } else { diff }, vars)
    }

    /// The differences that the task does not itself show, a line each.
    fn differences(&self) -> String {
        let entered =
            self.turn.findings.iter().map(|finding| &finding.attack).filter(|it| !self.is_about(it));
        let entered = entered.filter_map(|attack| {
            Some(format!("{} ({}) {}", attack.id, attack.ruling(), attack.difference.as_ref()?))
        });
        let fresh = self.turn.differences.iter().map(|found| found.difference.to_string());
        text::head_and_tail(&entered.chain(fresh).collect::<Vec<_>>().join("\n"), self.bytes / 8)
    }

    /// One of several findings that the judge rules on. A call's difference says all that its test does.
    fn finding_to_rule_on(
        &self,
        Finding { attack, trial, felled, before }: &Finding,
        patches: &[&Patch],
    ) -> Value {
        let mut vars = self.attack(attack);
        let examples =
            attack.difference.iter().flat_map(Difference::examples).map(|example| example.to_string());
        let is_told = attack.author == DIFFERENCE_AUTHOR && attack.old_tests().is_none();
        vars["claim"] = json!(attack.claim.as_ref().filter(|_| attack.author != DIFFERENCE_AUTHOR));
        vars["examples"] =
            text::head_and_tail(&examples.collect::<Vec<_>>().join("\n"), self.bytes / 4).into();
        vars["is_old_test"] = attack.old_tests().is_some().into();
        vars["failure"] = json!((!is_told).then(|| self.failure(trial)));
        vars["felled"] = json!(felled.as_ref().and_then(|(patch, trial)| {
            let number = patches.iter().position(|shown| *shown == patch)? + 1;
            Some(json!({ "number": number, "failure": self.failure(trial) }))
        }));
        vars["before"] = json!(before.map(|status| status.to_string()));
        vars
    }

    /// The latest of the findings that are `wanted`.
    fn findings(&self, wanted: impl Fn(&Finding) -> bool) -> Vec<Value> {
        let shown = |finding: &Finding| {
            let mut vars = self.attack(&finding.attack);
            vars["failure"] = self.failure(&finding.trial).into();
            vars
        };
        self.turn
            .findings
            .iter()
            .rev()
            .filter(|finding| wanted(finding))
            .take(SHOWN_FAILURES)
            .map(shown)
            .collect()
    }

    /// Whether the task itself shows `attack`.
    fn is_about(&self, attack: &Attack) -> bool {
        match &self.turn.task {
            Task::Rule { .. } => true,
            Task::RuleOnAll(ids) => ids.contains(&attack.id),
            Task::Answer { attack: Some(own), .. } => own.id == attack.id,
            _ => false,
        }
    }

    /// The whole functions that the task's patches change, where the case has not `shown` them.
    fn around(&self, shown: &[Value]) -> Vec<Value> {
        let patches: Vec<&Patch> = match &self.turn.task {
            Task::Attack { target, rival, .. } => {
                target.iter().chain(rival.as_deref()).map(|it| &it.patch).collect()
            }
            Task::Answer { latest, .. } => vec![&latest.patch],
            Task::Rule { felled, .. } => felled.iter().map(|(patch, _)| patch).collect(),
            Task::RuleOnAll(_) => {
                self.turn.findings.iter().filter_map(|it| Some(&it.felled.as_ref()?.0)).collect()
            }
            Task::Rank { first, second, .. } => vec![first, second],
            _ => Vec::new(),
        };
        let mut functions: Vec<_> = patches.into_iter().flat_map(Excerpt::around).collect();
        functions.retain(|function| {
            let source = self.turn.case.files.bytes(&function.path);
            let source = source.as_ref().and_then(|source| source.get(function.bytes.clone())).map(decoded);
            let holds = |text: &str| source.as_ref().is_none_or(|source| text.contains(source.trim()));
            !shown.iter().any(|it| it["path"] == *function.path && it["text"].as_str().is_some_and(holds))
        });
        self.excerpts(&functions, self.bytes / 3, &mut HashSet::new()).0
    }

    /// As many of the seat's earlier look-ups as fit.
    fn remembered(&self) -> Vec<&(String, String)> {
        let mut room = self.bytes / 3;
        let fits = |(_, result): &&(String, String)| {
            room.checked_sub(result.len()).map(|left| room = left).is_some()
        };
        self.turn.remembered.iter().filter(fits).collect()
    }

    fn remarks(&self) -> Vec<Value> {
        let mut shown = Vec::new();
        for (name, remarks) in &self.turn.remarks {
            let text = text::head_and_tail(&remarks.join("\n"), self.bytes / 15);
            shown.push(json!({ "name": name, "text": text }));
        }
        shown
    }

    fn pins(&self) -> Vec<Value> {
        let mut shown = Vec::new();
        for (pin, text) in &self.turn.pins {
            shown.push(json!({ "place": format!("{}:{}", pin.path, pin.line), "text": text }));
        }
        shown
    }

    fn advice(&self) -> Vec<Value> {
        let mut shown = Vec::new();
        for (severity, words) in &self.turn.advice {
            let text = text::head_and_tail(words, self.bytes / 8 / self.turn.advice.len());
            shown.push(json!({ "severity": severity, "text": text }));
        }
        shown
    }

    /// What the repo tells those who work on it.
    fn guidance(&self) -> Option<Value> {
        let files = &*self.turn.case.files;
        let is_guidance =
            |path: &&String| !self.is_small && GUIDANCE.iter().any(|name| path.eq_ignore_ascii_case(name));
        let read = |path| Some((path, decoded(&readable(files, path).ok()?)));
        let all = files.paths().iter().filter(is_guidance).map(String::as_str).filter_map(read);
        let (path, words) = all.min_by_key(|(_, words)| Reverse(words.trim().len()))?;
        Some(json!({ "path": path, "text": text::head_and_tail(words.trim(), self.bytes / 10) }))
    }

    fn task(&self, left_out: &[&Excerpt]) -> Value {
        match &self.turn.task {
            Task::Propose => {
                let suspects = &self.turn.case.suspects;
                let likely =
                    suspects.weights.iter().take_while(|weight| **weight >= LEAST_START_WEIGHT).count();
                let place = match self.turn.earlier_draws {
                    0 => self.turn.place,
                    draws => (self.turn.place + draws) % likely.max(1),
                };
                let start = suspects
                    .ranked
                    .get(place)
                    .filter(|start| (1..likely).contains(&place) && !left_out.contains(start));
                json!({ "start": start.map(Excerpt::suspect) })
            }
            Task::Answer { latest, attack, trial, is_own, .. } => json!({
                "is_own": is_own,
                "survives": trial.as_ref().is_some_and(|trial| trial.status == Status::Passed),
                "latest": self.diff(latest.held.as_ref().map_or(&latest.patch, |held| &held.whole)),
                "attack": attack.as_ref().map(|attack| self.attack(attack)),
                "failure": trial.as_ref().map(|trial| self.failure(trial)),
                "fails_as_before": trial.as_ref().is_some_and(|trial| {
                    !trial.failures.is_empty() && self.failure(trial) == self.failure(&self.turn.case.baseline)
                }),
            }),
            Task::Attack { target, rival, known } => {
                let line = |attack: &Attack| {
                    let words: Vec<_> =
                        [&attack.claim, &attack.reason].into_iter().flatten().map(String::as_str).collect();
                    format!("{} ({}) {}", attack.id, attack.state, words.join("; "))
                };
                let known = known.iter().map(line).collect::<Vec<_>>().join("\n");
                json!({
                    "target": target.as_ref().map(|target| self.diff(&target.patch)),
                    "rival": rival.as_ref().map(|rival| self.diff(&rival.patch)),
                    "known": text::head_and_tail(&known, self.bytes / 10),
                    "paths": self.turn.test_paths,
                })
            }
            Task::Rule { attack, on_snapshot, felled, passed_by } => {
                let felled = felled.iter().take(2).map(
                    |(patch, trial)| json!({ "diff": self.diff(patch), "failure": self.failure(trial) }),
                );
                json!({
                    "attack": self.attack(attack),
                    "before": self.turn.findings.iter().find(|each| each.attack.id == attack.id).and_then(|each| Some(each.before?.to_string())),
                    "on_snapshot": on_snapshot.as_ref().map(|trial| self.failure(trial)),
                    "passed_by": passed_by.as_ref().map(|patch| self.diff(patch)),
                    "felled": felled.collect::<Vec<_>>(),
                })
            }
            Task::RuleOnAll(ids) => {
                let vars = TemplateVars { bytes: self.bytes * 2 / ids.len().max(2), ..*self };
                let findings = self.turn.findings.iter().filter(|finding| ids.contains(&finding.attack.id));
                let mut patches = Vec::new();
                for (patch, _) in findings.clone().filter_map(|finding| finding.felled.as_ref()) {
                    if !patches.contains(&patch) && self.turn.review.is_none() {
                        patches.push(patch);
                    }
                }
                json!({
                    "findings": findings.map(|finding| vars.finding_to_rule_on(finding, &patches)).collect::<Vec<_>>(),
                    "patches": patches.iter().map(|patch| vars.diff(patch)).collect::<Vec<_>>(),
                })
            }
            Task::Rank { first, second, differences, betters } => {
                let labelled = RANK_LABELS.into_iter().zip([first, second]);
                let difference = |(attack, trials): &(Attack, [Trial; 2])| {
                    let results =
                        RANK_LABELS.into_iter().zip(trials.each_ref().map(|trial| self.failure(trial)));
                    json!({ "attack": self.attack(attack), "results": results.collect::<Vec<_>>() })
                };
                let differences: Vec<_> = differences.iter().take(2).map(difference).collect();
                let patches =
                    labelled.map(|(label, patch)| json!({ "label": label, "diff": self.diff(patch) }));
                json!({ "differences": differences, "patches": patches.collect::<Vec<_>>(), "betters": betters })
            }
            Task::Advise { job, patches } => {
                let vars = TemplateVars { bytes: self.bytes / patches.len().max(1), ..*self };
                let shown = |(candidate, trial): &(Candidate, Option<Trial>)| {
                    let result = trial.as_ref().map(|trial| vars.failure(trial));
                    json!({ "id": candidate.id, "diff": vars.diff(&candidate.patch), "result": result })
                };
                json!({ "duty": job.duty(), "patches": patches.iter().map(shown).collect::<Vec<_>>() })
            }
            Task::Plan { earlier, setback } => {
                let case = &self.turn.case;
                let first_suspect = case.suspects.ranked.first().map(|suspect| &suspect.path);
                json!({
                    "path": case.missing.as_ref().map(|missing| &missing.path).or(first_suspect),
                    "earlier": earlier.iter().map(|node| json!(node).to_string()).collect::<Vec<_>>().join("\n"),
                    "stuck": setback.as_ref().map(|(name, _)| name),
                    "failure": setback.as_ref().map(|(_, trial)| self.failure(trial)),
                })
            }
            Task::Write { node, children, work } => json!({
                "node": node,
                "children": children,
                "code": work.source().map(|code| text::head_and_tail(&code, self.bytes / 5)),
                "failure": work.trial.as_ref().map(|trial| self.failure(trial)),
            }),
            Task::Check { node, work } => {
                json!({ "node": node, "code": work.source().map(|code| text::head_and_tail(&code, self.bytes / 5)) })
            }
        }
    }

    fn attack(&self, attack: &Attack) -> Value {
        let cut =
            |words: &Option<String>| words.as_ref().map(|words| text::head_and_tail(words, self.bytes / 20));
        json!({
            "id": attack.id,
            "diff": self.diff(&attack.patch),
            "basis": cut(&attack.basis),
            "state": attack.state,
            "reason": cut(&attack.reason),
        })
    }

    fn diff(&self, patch: &Patch) -> String {
        text::head_and_tail(&plain_diff(patch), self.bytes / 5)
    }

    fn failure(&self, trial: &Trial) -> String {
        self.failure_beside(trial, HashSet::new())
    }

    /// The runner's account of the first failures where it gives one, and else the output.
    fn failure_beside(&self, trial: &Trial, mut said: HashSet<String>) -> String {
        let shown = &trial.failures[..trial.failures.len().min(SHOWN_FAILURES)];
        let room = self.bytes / 6;
        let mut parts = vec![trial.summary.clone()];
        for failure in shown {
            let account = without_repeats(text::plain(&failure.message).trim_end(), &said);
            let account = text::head_and_tail(&account, room / shown.len());
            said.extend(account.lines().map(|line| line.trim().to_owned()));
            parts.push(format!("{}\n{account}", failure.test));
        }
        let is_told = !shown.is_empty() && shown.iter().all(|failure| failure.message.lines().count() > 1);
        if !is_told && trial.status != Status::Passed {
            parts.push(text::head_and_tail(text::plain(&trial.output).trim(), room));
        }
        // Seats name files from the root, and the same bug should make the same prompt wherever the repo lies.
        let mut whole = parts.join("\n\n");
        for before in [" ", "\n", "\"", "'", "("] {
            whole = whole.replace(&format!("{before}{}/", self.turn.case.root), before);
        }
        if self.is_small { without_underlines(&whole) } else { whole }
    }

    /// The excerpts that fit in `room`, and the rest. A long one is shown in part.
    fn excerpts<'e>(
        &self,
        all: &'e [Excerpt],
        mut room: usize,
        whole_files: &mut HashSet<String>,
    ) -> (Vec<Value>, Vec<&'e Excerpt>) {
        let mut shown: Vec<(&Excerpt, Value)> = Vec::new();
        let mut left_out = Vec::new();
        let whole_room = room;
        for excerpt in all {
            let covers =
                |other: &Excerpt| other.path == excerpt.path && other.bytes.contains(&excerpt.bytes.start);
            if whole_files.contains(&excerpt.path) || shown.iter().any(|(other, _)| covers(other)) {
                continue;
            }
            let Some(file) = self.turn.case.files.read(&excerpt.path) else { continue };
            let is_first_of_file = shown.iter().all(|(other, _)| other.path != excerpt.path);
            let is_whole =
                is_first_of_file && file.bytes.len() <= WHOLE_FILE_BYTES.min(room).min(whole_room / 3);
            let bytes = if is_whole {
                &file.bytes
            } else {
                file.bytes.get(excerpt.bytes.clone()).unwrap_or_default()
            };
            // One long function must not crowd out the rest.
            let share = room.min(if shown.is_empty() { whole_room * 2 / 3 } else { whole_room / 3 });
            if bytes.len() > share && share < whole_room / 3 {
                left_out.push(excerpt);
                continue;
            }
            let source = text::head_and_tail(&decoded(bytes), share);
            let wants_imports = !is_whole && is_first_of_file && shown.len() < 2 && !self.is_small;
            let head = file.bytes.get(..excerpt.bytes.start).filter(|_| wants_imports).unwrap_or_default();
            let imports = imports(&decoded(head));
            room = room.saturating_sub(source.len() + imports.len() + excerpt.path.len());
            if is_whole {
                whole_files.insert(excerpt.path.clone());
            }
            let lines = (!is_whole)
                .then(|| format!("{}-{}", excerpt.lines.start, excerpt.lines.end.saturating_sub(1)));
            let ending = Path::new(&excerpt.path).extension().and_then(|ending| ending.to_str());
            let language =
                ending.filter(|ending| ending.chars().all(char::is_alphanumeric)).unwrap_or_default();
            shown.push((
                excerpt,
                json!({ "path": excerpt.path, "name": excerpt.name, "imports": imports, "lines": lines, "language": language, "text": source }),
            ));
        }
        (shown.into_iter().map(|(_, value)| value).collect(), left_out)
    }
}
