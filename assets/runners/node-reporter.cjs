// A reporter for `node --test` that logs each test.
"use strict";
const path = require("path");
const { log, fileName, testName, declaresTests } = require("./plan.cjs");

module.exports = async function* report(events) {
  const reported = []; // The titles of the tests around the one being reported.
  const started = new Map(); // The same by file, for tests as they start.
  const printed = new Map();
  log("begin");
  for await (const { type, data } of events) {
    const isFile = data.nesting === 0 && data.file && path.resolve(data.name) === data.file;
    if (type === "test:stderr") {
      printed.set(data.file, ((printed.get(data.file) || "") + data.message).slice(-4000));
    } else if (type === "test:start") {
      reported.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:dequeue" && !isFile) {
      const titles = [...(started.get(data.file) || []).slice(0, data.nesting), data.name];
      started.set(data.file, titles);
      log("start", testName(data.file, titles));
    } else if (type === "test:pass" || type === "test:fail") {
      const error = data.details?.error;
      const cause = error?.cause ?? error;
      const name = isFile ? fileName(data.file) : testName(data.file, reported.slice(0, data.nesting + 1));
      const isSuite = data.details?.type === "suite" || (isFile && declaresTests(data.file));
      if (data.skip !== undefined || data.todo !== undefined) log("skipped", name);
      else if (isSuite && (!error || error.failureType === "subtestsFailed")) log("stop", name);
      else if (!error) log("passed", name);
      else log(isSuite ? "unloadable" : "failed", name, (isFile && printed.get(data.file)) || cause?.stack || cause);
    }
  }
  log("end");
};
