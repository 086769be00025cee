// Skips the tape tests that ended an earlier process, so that those after them run.
"use strict";
const { plan } = require("./plan.cjs");

const { Test } = require(require.resolve("tape", { paths: [process.cwd(), require.main.path] }));
const { run } = Test.prototype;
Test.prototype.run = function runUnlessFatal(...args) {
  if (plan.fatal.includes(this.name)) this._skip = true;
  return run.apply(this, args);
};
