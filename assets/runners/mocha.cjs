// A reporter for mocha that lets only the planned tests run, and logs each.
"use strict";
const { plan, log, fileName, testName } = require("./plan.cjs");

const attack = plan.attack.map((file) => fileName(file.path));
const only = plan.only && new Set(plan.only);
const done = new Set(plan.done);

module.exports = function Reporter(runner) {
  const names = new Map();
  const counts = new Map();
  const ended = new Set();
  // Titles repeat, so all are numbered before any is left out.
  const number = (test) => {
    const title = testName(test.file, test.titlePath());
    counts.set(title, (counts.get(title) || 0) + 1);
    names.set(test, counts.get(title) > 1 ? `${title} #${counts.get(title)}` : title);
    return names.get(test);
  };
  const nameOf = (test) => names.get(test) || names.get(test.retriedTest?.()) || number(test);
  const wanted = (test) => {
    const name = nameOf(test);
    if (done.has(name)) return false;
    return attack.length ? attack.includes(fileName(test.file)) : !only || only.has(name);
  };
  const prune = (suite) => {
    suite.tests = suite.tests.filter(wanted);
    suite.bail(false).suites.forEach(prune);
  };
  const end = (test, event, error) => {
    const message = error ? error.stack || error.message : "";
    const name = nameOf(test);
    log(ended.has(name) ? "unloadable" : event, name, message);
    ended.add(name);
    if (error) console.log(`FAILED ${name}\n${message}\n`);
  };

  runner.prependListener("start", () => {
    log("begin");
    if (attack.length) runner.grep(/(?:)/, false);
    prune(runner.suite);
  });
  // In parallel mode a test is a new object in each event, and comes only once it is over.
  const isParallel = () => runner.isParallelMode?.();
  runner.on("test", (test) => isParallel() || log("start", nameOf(test)));
  runner.on("pass", (test) => end(test, "passed"));
  runner.on("pending", (test) => end(test, "skipped"));
  runner.on("fail", (failed, error) => {
    // A hook that fails takes with it the tests that were still to come.
    const lost = [];
    if (failed.type === "hook") failed.parent?.eachTest?.((test) => test.state || test.pending || lost.push(test));
    if (failed.type === "hook" && !lost.length) {
      log("unloadable", testName(failed.file, failed.titlePath().slice(0, -1)), error.stack);
    }
    (failed.type === "hook" ? lost : [failed]).forEach((test) => end(test, "failed", error));
  });
  runner.once("end", () => {
    log("end");
    const { passes, failures, pending } = runner.stats;
    console.log(`${passes} passing, ${failures} failing, ${pending} pending`);
  });
};
