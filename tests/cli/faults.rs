//! Seeded debates between two scripted servers that fail at random, under a budget.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use test_support::mock::{Mock, Reply, Request};
use test_support::run::Run;
use test_support::wire::Wire;
use test_support::world::{World, closing};

use crate::pages::{self, ALSO_RIGHT, HASTY, RIGHT, attack, debate, patch, ruling};

/// Dollars for a million tokens.
const INPUT_PRICE: f64 = 3.0;
const OUTPUT_PRICE: f64 = 15.0;
/// Passes every test, and comes only in replies that are broken.
const NEVER_WHOLE: &str = "($2 + $1 - 1) / $2";

/// What the servers know, apart from anything that rdebate reports.
#[derive(Default)]
struct Vendor {
    bill: f64,
    faults: usize,
    whole_skeptic_replies: usize,
    asked: HashMap<u64, u64>,
}

fn output_limit(body: &Value) -> u64 {
    let places = [
        "/max_tokens",
        "/max_completion_tokens",
        "/max_output_tokens",
        "/options/num_predict",
        "/generationConfig/maxOutputTokens",
    ];
    places.iter().find_map(|place| body.pointer(place)?.as_u64()).expect("every request has an output limit")
}

fn respond(wire: Wire, seed: u64, fault_rate: f64, vendor: &mut Vendor, request: &Request) -> Reply {
    // By what is asked and how often, so that the order of arrival does not matter.
    let prompt = request.text();
    let task =
        ["You are the judge", "Your latest patch", "Find the bug", "This patch makes", "Both of these"]
            .map(|sign| prompt.contains(sign));
    let mut hasher = DefaultHasher::new();
    (seed, task).hash(&mut hasher);
    let count = vendor.asked.entry(hasher.finish()).or_default();
    *count += 1;
    count.hash(&mut hasher);
    let mut rng = fastrand::Rng::with_seed(hasher.finish());

    let (input, limit) = (prompt.len() as u64 / 3, output_limit(&request.body));
    let charge = |output: u64| (input as f64 * INPUT_PRICE + output as f64 * OUTPUT_PRICE) / 1e6;
    let (is_judge, is_proposer) = (task[0], task[1] || task[2]);
    if rng.f64() < fault_rate {
        let text = match () {
            () if is_judge => ruling("struck"),
            () if is_proposer => patch(NEVER_WHOLE),
            () => closing(json!({ "move": "no_objection" })),
        };
        let fault = rng.choice(wire.faults(&text)).unwrap();
        vendor.faults += 1;
        // A stream that breaks before its counts is billed as if it had run to its limit.
        vendor.bill += match (fault.status, fault.body.contains(":100,")) {
            (200, true) => (100.0 * INPUT_PRICE + 7.0 * OUTPUT_PRICE) / 1e6,
            (200, false) => charge(limit),
            _ => 0.0,
        };
        return fault;
    }
    let text = match () {
        () if is_judge => ruling(if task[4] { "X" } else { "stands" }),
        () if is_proposer => patch(rng.choice([HASTY, HASTY, RIGHT, ALSO_RIGHT, "0"]).unwrap()),
        () => {
            vendor.whole_skeptic_replies += 1;
            attack(20, 2)
        }
    };
    let output = rng.u64(1..=limit);
    vendor.bill += charge(output);
    Reply::ok(wire.text(&text) + &wire.end(false, rng.bool().then_some((input, output))))
        .in_chunks_of(rng.usize(1..200))
}

fn check(world: &World, run: &Run, vendor: &Vendor, budget: f64, seed: u64) -> String {
    let context = format!("seed {seed}:\n{}", run.stderr);
    let result: Value = serde_json::from_str(&run.stdout).expect(&context);
    assert!(!run.stderr.contains("panicked"), "{context}");
    assert!(vendor.bill <= budget, "billed {} of {budget}; {context}", vendor.bill);
    assert!(!run.stdout.contains(NEVER_WHOLE) && !run.stdout.contains("struck"), "{context}");
    let outcome = result["outcome"].as_str().unwrap();
    let code = world.read("pages.sh");
    if outcome == "fixed" {
        assert!(code == pages::code(RIGHT) || code == pages::code(ALSO_RIGHT), "{code}{context}");
        assert!(vendor.whole_skeptic_replies > 0 && run.code == 0, "{context}");
    } else {
        assert_eq!((&*code, run.code), (pages::CODE, if outcome == "stopped" { 4 } else { 1 }), "{context}");
    }
    let is_limit = result["problem"]["cause"].as_str().is_some_and(|cause| cause.contains("budget"));
    if is_limit { "stopped by the budget".into() } else { outcome.into() }
}

/// The outcomes, of the debate and of its resumption if it stopped, and how many faults were injected.
fn hold(seed: u64) -> (Vec<String>, usize) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (fault_rate, budget) =
        (rng.choice([0.15, 0.3, 0.6]).unwrap(), rng.choice([0.5, 1.0, 2.5, 10.0]).unwrap());
    let vendor = Arc::new(Mutex::new(Vendor::default()));
    let server = |number: u64| {
        let ((wire, provider), vendor) = (rng.choice(Wire::ALL).unwrap(), vendor.clone());
        let mock = Mock::answering(move |request| {
            respond(wire, seed * 2 + number, fault_rate, &mut vendor.lock().unwrap(), request)
        });
        (format!("{provider}:m{number}"), mock)
    };
    let servers = [0, 1].map(server);
    let mut world = pages::world();
    let prices = servers
        .iter()
        .map(|(name, _)| format!("[price.\"{name}\"]\ninput = {INPUT_PRICE}\noutput = {OUTPUT_PRICE}\n"));
    world.configure(&prices.collect::<String>());
    world.set_env("RDEBATE_SEAT_TIMEOUT", "2");
    let [one, other] = servers.each_ref().map(|(name, mock)| format!("{name}@{}", mock.url));

    let limits = |budget: f64| {
        ["--budget".into(), budget.to_string(), "--time-limit".into(), "300".into(), "--apply".into()]
    };
    let run = debate(&world, &[&one, &other], &limits(budget).each_ref().map(String::as_str));
    let mut outcomes = vec![check(&world, &run, &vendor.lock().unwrap(), budget, seed)];
    if run.code == 4 {
        let limits = limits(budget * 3.0);
        let run =
            world.rdebate(&[&["resume", "--json"], &limits.each_ref().map(String::as_str)[..]].concat());
        outcomes.push(format!(
            "resumed, then {}",
            check(&world, &run, &vendor.lock().unwrap(), budget * 3.0, seed)
        ));
    }
    assert!(!world.stored().contains("the time limit was reached"), "seed {seed} hung");
    (outcomes, vendor.lock().unwrap().faults)
}

fn hold_all(seeds: u64, at_once: usize) -> HashMap<String, usize> {
    let (next, tally) = (Mutex::new(0..seeds), Mutex::new(HashMap::new()));
    let work = || {
        while let Some(seed) = { next.lock().unwrap().next() } {
            let (outcomes, faults) = hold(seed);
            for (name, count) in
                outcomes.into_iter().map(|outcome| (outcome, 1)).chain([("faults".into(), faults)])
            {
                *tally.lock().unwrap().entry(name).or_default() += count;
            }
        }
    };
    std::thread::scope(|scope| (0..at_once).for_each(|_| _ = scope.spawn(work)));
    tally.into_inner().unwrap()
}

#[test]
fn a_few_seeded_faults() {
    let tally = hold_all(6, 2);
    assert!(tally["faults"] > 0 && tally.keys().any(|outcome| outcome.ends_with("fixed")), "{tally:?}");
}

#[test]
#[ignore = "takes minutes"]
fn all_seeded_faults() {
    let tally = hold_all(200, 6);
    println!("{tally:#?}");
    assert!(
        ["fixed", "stopped", "stopped by the budget", "resumed, then fixed"]
            .iter()
            .all(|outcome| tally.contains_key(*outcome))
    );
}
