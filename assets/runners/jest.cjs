// A reporter for jest that logs which tests are running, in case one never ends.
"use strict";
const { log, testName } = require("./plan.cjs");

const nameOf = (file, test) => testName(file.path, [...test.ancestorTitles, test.title]);

module.exports = class Reporter {
  running = new Map();

  onRunStart() {
    log("begin");
  }

  onTestCaseStart(file, test) {
    this.stop(file);
    this.running.set(file.path, nameOf(file, test));
    log("start", nameOf(file, test));
  }

  onTestCaseResult(file) {
    this.stop(file);
  }

  onTestFileResult(file, result) {
    // A worker that died leaves its test running.
    if (!result.testExecError) this.stop(file);
  }

  onRunComplete() {
    log("end");
  }

  stop(file) {
    if (this.running.has(file.path)) log("stop", this.running.get(file.path));
    this.running.delete(file.path);
  }
};
