// Loaded before a test file. Sees what its exit status would not show.
"use strict";
const { plan, log, fileName } = require("./plan.cjs");

const isTestFile = !process.execArgv.includes("--test") && !process.send && require("worker_threads").isMainThread;
if (isTestFile && process.argv[1]) {
  const name = fileName(process.argv[1]);
  let asserted = true;
  let drained = process.execArgv.includes("--test-force-exit");

  const { assert } = console;
  console.assert = (condition, ...rest) => {
    asserted = asserted && Boolean(condition);
    assert(condition, ...rest);
  };

  process.on("uncaughtExceptionMonitor", (error) => {
    const { code = "", stack = "" } = error || {};
    const firstFrame = /\n +at .*/.exec(stack)?.[0] ?? "";
    const unparsed = error instanceof SyntaxError && (firstFrame.includes("node:") || !firstFrame);
    const undeclared = error instanceof ReferenceError && firstFrame.includes(name);
    if (unparsed || undeclared || /MODULE_NOT_FOUND|ERR_REQUIRE_ESM|ERR_UNKNOWN_FILE/.test(code)) {
      log("unloadable", name, stack);
    }
  });

  const fatal = plan.fatal.filter((test) => test.startsWith(`${name}::`));
  if (fatal.length) {
    require("node:test").beforeEach(({ fullName, name: title }) => {
      if (fatal.includes(`${name}::${fullName || title}`)) throw new Error("This test ended an earlier process.");
    });
  }

  process.on("beforeExit", () => (drained = true));
  process.on("exit", () => {
    if (!asserted && !process.exitCode) process.exitCode = 1;
    // node:test takes a file that exits halfway with status 0 for one that passed.
    if (!drained && process.moduleLoadList.some((module) => module.endsWith("test_runner/harness"))) {
      log("begin");
      process.exitCode = process.exitCode || 1;
    }
  });
}
