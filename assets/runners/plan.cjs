// What the JavaScript helpers share: the plan that they follow and the log that they write.
"use strict";
const { existsSync, openSync, readFileSync, realpathSync, writeSync } = require("fs");
const path = require("path");

const { stringify } = JSON;
const folder = process.cwd();
let descriptor;

exports.plan = JSON.parse(readFileSync(path.join(__dirname, "plan.json"), "utf8"));

exports.log = (event, name = "", message = "") => {
  descriptor = descriptor || openSync(path.join(__dirname, `${process.pid}.events`), "a");
  // Cutting or a title may leave half a surrogate pair, which JSON readers refuse.
  const whole = (text) => Buffer.from(String(text)).toString();
  writeSync(descriptor, `${stringify({ event, name: whole(name), message: whole(String(message).slice(0, 6000)) })}\n`);
};

exports.fileName = (file) => path.relative(folder, existsSync(file) ? realpathSync(file) : file);

exports.testName = (file, titles) => `${exports.fileName(file || "")}::${titles.join(" > ")}`;

exports.declaresTests = (file) => existsSync(file) && readFileSync(file, "utf8").includes("node:test");
