// Notes the calls by which tests enter the project, each as a short program that makes it again.
// The tests have been edited to pass each callee, and each import of the project, through the functions below.
// They hang on `process`, which is all that reaches the contexts in which jest runs tests.
"use strict";
const { appendFileSync } = require("fs");
const { types } = require("util");

const HOLE = "\0";
const MOST_NODES = 400;
const LONGEST_TEXT = 8000;
// After this many calls from one place, ever fewer are looked at, and ever fewer of those are kept.
const LOOKED_AT = 400;
const KEPT = 24;
const LATER_STEPS = 6;
const MOST_STEPS = 30;
const MOST_BYTES = 6e6;

const { stringify } = JSON;
const hits = new Set();
/** For each object that came from the project, its `node`, the steps that this `needs`, and its own `step`. */
const known = new WeakMap();
const importsByName = new Map();
const counts = new Map();
const lost = { unrecordable: 0, dropped: 0 };
let steps = 0;
let written = 0;
let isInside = false;

const node = (kind, text = "", parts = []) => [kind, text, parts];
const isObject = (value) => Object(value) === value;
const isName = (key) => typeof key === "string" && /^[A-Za-z_$][\w$]*$/.test(key);
const isPlain = (value) => Object.getPrototypeOf(Object.getPrototypeOf(value) || Object.prototype) === null;
const className = (value) => (isObject(value) && value.constructor && value.constructor.name) || "Object";
const newStep = (name, code, needs) => ({ number: steps++, name, code, needs, later: [] });

function isSampled(key, first) {
  const count = (counts.get(key) || 0) + 1;
  counts.set(key, count);
  return count <= first || count % 2 ** Math.ceil(Math.log2(count / first)) === 0;
}

function log(kind, content) {
  const line = stringify({ [kind]: content }) + "\n";
  written += line.length;
  appendFileSync(`${__dirname}/${process.pid}.recorded`, line);
}

function logLosses() {
  if (lost.unrecordable || lost.dropped) log("lost", lost);
  lost.unrecordable = lost.dropped = 0;
}

/** Knows `value` as `code`, and what it holds as its members, since a test may read those with no call. */
function learn(value, code, needs, depth) {
  if (!isObject(value) || known.has(value)) return;
  known.set(value, { code, needs });
  if (depth === 0 || ArrayBuffer.isView(value)) return;
  for (const key of Object.keys(value).slice(0, 300)) {
    const { value: member } = Object.getOwnPropertyDescriptor(value, key);
    if (isName(key) && key[0] !== "_") learn(member, node("member", key, [code]), needs, depth - 1);
  }
}

/** Writes the values of one call, in the terms of src/behaviour/program.rs. */
class Writer {
  needs = [];
  room = MOST_NODES;

  write(value) {
    if (--this.room < 0 || (typeof value === "string" && value.length > LONGEST_TEXT)) throw new RangeError();
    if (value === null || value === undefined) return node("nothing", String(value));
    switch (typeof value) {
      case "string":
        return node("text", value);
      case "boolean":
        return node("flag", String(value));
      case "number":
        return node(Number.isSafeInteger(value) ? "integer" : "float", String(value));
      case "bigint":
        return node("atom", `${value}n`);
      case "symbol":
        return node("atom", `Symbol.for(${stringify(value.description || "")})`);
    }
    const found = known.get(value);
    if (found && !this.isData(value)) {
      this.needs.push(...found.needs);
      return found.code;
    }
    return typeof value === "function" ? this.writeFunction(value) : this.writeObject(value);
  }

  isData(value) {
    return typeof value === "object" && (Array.isArray(value) || isPlain(value)) && !holdsFunction(value);
  }

  writeObject(value) {
    const make = (name, ...values) => node("new", name, [node("atom", name), ...this.arguments(values)]);
    if (value === process.env || value === process) throw new TypeError();
    if (Array.isArray(value)) {
      if (value.length > MOST_NODES) throw new RangeError();
      return node("list", "", Array.from(value, (item) => this.write(item)));
    }
    if (types.isDate(value)) return make("Date", value.getTime());
    if (types.isRegExp(value)) return node("atom", String(value));
    if (types.isMap(value)) return make("Map", [...value]);
    if (types.isSet(value)) return make("Set", [...value]);
    if (types.isBoxedPrimitive(value)) return node("code", `Object(${HOLE})`, [this.write(value.valueOf())]);
    if (Buffer.isBuffer(value)) return node("bytes", value.toString("latin1", 0, LONGEST_TEXT));
    if (types.isTypedArray(value)) return make(className(value), [...value]);
    if (types.isNativeError(value) && className(value) in globalThis) return make(className(value), value.message);
    if (className(value) === "URL") return make("URL", value.href);
    if (!isPlain(value)) throw new TypeError();
    const pair = (key) => node("pair", "", [node("text", key), this.write(value[key])]);
    return node("map", Object.getPrototypeOf(value) ? "" : "bare", Object.keys(value).map(pair));
  }

  /** Of the names that a function's source uses, only the project's own can be given to it again. */
  writeFunction(value) {
    if (globalThis[value.name] && /\[native code\]/.test(value)) return node("atom", value.name);
    let text = Function.prototype.toString.call(value);
    text = text.replace(/globalThis\.process\.rdebateSee\(\s*\d+,\s*\d+,\s*(?:([\w$.]+)\s*\))?/g, (_, name) => name || "(");
    if (/\[native code\]|__vi_|\bcov_\w+\(|\bexpect\(/.test(text) || value._isMockFunction) throw new TypeError();
    if (!/^(async\s*)?(function\b|class\b|\(|[\w$]+\s*=>)/.test(text)) text = text.replace(/^(async )?/, "$1function ");
    for (const name of new Set(text.match(/(?<![.\w$])[A-Za-z_$][\w$]*/g))) {
      if (importsByName.has(name)) this.needs.push(newStep(name, importsByName.get(name), []));
    }
    const indent = /\n([ \t]*)[^\n]*$/.exec(text);
    return node("code", indent ? text.split("\n" + indent[1]).join("\n") : text);
  }

  arguments(values) {
    return values.map((value, at) => node("argument", String(at), [this.write(value)]));
  }
}

function holdsFunction(value) {
  return Object.values(Object.getOwnPropertyDescriptors(value)).some((it) => it.get || typeof it.value === "function");
}

/** `last` after the steps that made its objects, and up to `history` later steps on each of them. */
function program(last, history) {
  const found = new Set();
  for (const pending = [last]; pending.length; ) {
    const step = pending.pop();
    if (!found.has(step)) pending.push(...step.needs, ...step.later.slice(Math.max(0, step.later.length - history)));
    if (found.add(step).size > MOST_STEPS) return history ? program(last, history >> 1) : [];
  }
  return [...found].sort((a, b) => a.number - b.number);
}

function keep(site, step) {
  const reached = [...hits].sort((a, b) => a - b);
  const found = isSampled(`${site} ${reached}`, hits.size ? KEPT : KEPT / 6) ? program(step, LATER_STEPS) : [];
  // Half of the room is only for calls that reach the change.
  if (!found.length || written > (hits.size ? MOST_BYTES : MOST_BYTES / 2)) return void lost.dropped++;
  const lines = found.map(({ name, code }) => ({ name, term: code, is_statement: false }));
  log("call", { program: { lines, is_inner: false }, test: parseInt(site), hits: reached });
  logLosses();
}

function track(result, step) {
  if (!isObject(result) || known.has(result)) return;
  step.name = `${className(result).replace(/^./, (first) => first.toLowerCase())}#${step.number}`;
  learn(result, node("variable", step.name), [step], 1);
}

/** Makes a call, and notes it. `key` is the method of `target`, or undefined where that is called itself. */
function record(site, kind, target, key, values, call) {
  if (isInside) return call();
  if (!isSampled(site, LOOKED_AT)) return lost.dropped++, call();
  const { code, needs } = known.get(target);
  let step;
  try {
    const writer = new Writer();
    const callee = key === undefined ? code : node("member", key, [code]);
    const isObjectOfClass = key !== undefined && code[0] === "variable";
    const label = isObjectOfClass ? `${className(target)}.${key}` : key || target.name || "default";
    step = newStep("", node(kind, String(label), [callee, ...writer.arguments(values)]), [...needs, ...writer.needs]);
  } catch {
    return lost.unrecordable++, call();
  }
  hits.clear();
  isInside = true;
  let result;
  try {
    result = call();
  } catch (error) {
    keep(site, step);
    throw error;
  } finally {
    isInside = false;
  }
  const isPromise = types.isPromise(result);
  if (isPromise) step.code = node("code", `(await ${HOLE})`, [step.code]);
  else track(result, step);
  keep(site, step);
  for (const made of needs) made.later = [...made.later.slice(1 - LATER_STEPS), step];
  if (isPromise) result.then((value) => track(value, step), () => {});
  return result;
}

process.rdebateHit = (probe) => void hits.add(probe);

process.rdebateImport = (text, value) => {
  const code = node("import", text);
  importsByName.set(text.split(" ").pop(), code);
  try {
    learn(value, code, [], 2);
    // The exports of a module that was compiled are getters.
    for (const key of isObject(value) ? Object.keys(value).filter(isName) : []) {
      learn(value[key], node("member", key, [code]), [], 1);
    }
  } catch {
    lost.unrecordable++;
  }
  return value;
};

// The stand-in is used for one call and then dropped, so no test ever holds it.
process.rdebateSee = (file, offset, target) => {
  if (isInside || !known.has(target)) return target;
  const site = `${file} ${offset}`;
  return new Proxy(function () {}, {
    apply: (_, self, values) => record(site, "call", target, undefined, values, () => Reflect.apply(target, self, values)),
    construct: (_, values) => record(site, "new", target, undefined, values, () => Reflect.construct(target, values)),
    get(_, key) {
      const member = target[key];
      if (typeof member !== "function") return member;
      const isOurs = isName(key) && !/\[native code\]/.test(Function.prototype.toString.call(member));
      const call = (values) => Reflect.apply(member, target, values);
      return (...values) => (isOurs ? record(site, "call", target, key, values, () => call(values)) : call(values));
    },
  });
};

process.on("exit", logLosses);
