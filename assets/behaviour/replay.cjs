// Runs the programs in programs.json, and writes what each came to, as src/behaviour/outcome.rs reads it.
// A file in the tree calls `process.rdebateReplay`, so that modules load just as they do for a test.
"use strict";
const fs = require("fs");
const vm = require("vm");
const { types } = require("util");
const { setTimeout, clearTimeout } = require("timers");
const { performance } = require("perf_hooks");

const HOLE = "\0";
const ROOT = process.env.RDEBATE_ROOT;
const LONGEST_LITERAL = 1500;
const MOST_ITEMS = 200;
const MOST_VIEWS = 40;
const FILE_EFFECTS = /^(append|l?ch|copy|cp|createWrite|l?utimes|link|mk|rename|rm|symlink|truncate|unlink|writeFile)/;
// The engine's own words for a value of the wrong type. Any other `TypeError` is a check, on which a caller may rely.
const MISUSE = new RegExp(
  " is not (a function|a constructor|defined|(async )?iterable|an? (entry )?object|callable)" +
    "|^Cannot (read|set|convert|destructure|access|assign|create property|use 'in'|mix|add property|delete|(re)?define)",
);

const { stringify } = JSON;
const { openSync, writeSync } = fs;
const hits = new Set();
const isName = (key) => /^[A-Za-z_$][\w$]*$/.test(key);
let isGuarded = false;
let wasRefused = false;

/** Ends a call that would act on anything outside this process. */
function guard() {
  const refuse = (holder, names, isHarmless = () => false) => {
    for (const name of names.filter((name) => typeof holder[name] === "function")) {
      holder[name] = new Proxy(holder[name], {
        apply(original, self, values) {
          if (!isGuarded || isHarmless(...values)) return Reflect.apply(original, self, values);
          wasRefused = true;
          throw new Error(`${name} is not allowed here`);
        },
      });
    }
  };
  for (const files of [fs, fs.promises]) {
    refuse(files, Object.keys(files).filter((name) => FILE_EFFECTS.test(name)));
    refuse(files, ["open", "openSync"], (_, flags) => !flags || flags === "r" || typeof flags === "function");
  }
  const processes = require("child_process");
  refuse(processes, ["exec", "execSync", "execFile", "execFileSync", "fork", "spawn", "spawnSync"]);
  refuse(processes.ChildProcess.prototype, ["spawn"]);
  refuse(require("net").Socket.prototype, ["connect"]);
  refuse(require("net").Server.prototype, ["listen"]);
  refuse(require("dgram").Socket.prototype, ["bind", "connect", "send"]);
  refuse(process, ["exit", "abort", "kill", "chdir"]);
  refuse(globalThis, ["fetch"]);
  require("module").syncBuiltinESMExports();
}

/** Plain data as source. The loose form is the same for values that a reader would call equal. */
function literal(value, isLoose, depth = 0) {
  if (typeof value === "string") return stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "number" && isLoose) return Number.isInteger(value) ? String(value) : value.toPrecision(12);
  if (Object.is(value, -0)) return "-0";
  if (value === null || ["number", "boolean", "undefined"].includes(typeof value)) return String(value);
  if (typeof value !== "object" || depth > 12) throw new TypeError();
  const inner = (item) => literal(item, isLoose, depth + 1);
  if (types.isDate(value) && !isNaN(value)) return `new Date(${stringify(value)})`;
  if (types.isRegExp(value)) return String(value);
  if (Buffer.isBuffer(value)) return `Buffer.from("${value.toString("hex")}", "hex")`;
  if (types.isMap(value) || types.isSet(value)) return `new ${types.isMap(value) ? "Map" : "Set"}(${inner([...value])})`;
  const keys = Object.keys(value);
  if (Array.isArray(value)) {
    if (value.length > MOST_ITEMS || keys.some((key) => !/^\d+$/.test(key))) throw new TypeError();
    const items = Array.from(value, (item, at) => (at in value ? inner(item) : ""));
    return `[${items.join(", ")}${items[items.length - 1] === "" ? "," : ""}]`;
  }
  const prototype = Object.getPrototypeOf(value);
  if (keys.length > MOST_ITEMS || (prototype && Object.getPrototypeOf(prototype))) throw new TypeError();
  const name = (key) => (key === "__proto__" ? '["__proto__"]' : isName(key) ? key : stringify(key));
  const pairs = (isLoose ? keys.sort() : keys).map((key) => `${name(key)}: ${inner(value[key])}`);
  if (!prototype && !isLoose) pairs.unshift("__proto__: null");
  return `{${pairs.join(", ")}}`;
}

function hash(text) {
  let sum = 7;
  for (let at = 0; at < text.length; at++) sum = (sum * 131 + text.charCodeAt(at)) % 35184372088777;
  return sum + 1;
}

/** Adds what a test could assert of `value`, which the expression `form` gives. */
function addViews(value, form, depth, views) {
  if (views.length >= MOST_VIEWS) return;
  try {
    const text = literal(value, false);
    if (text.includes(ROOT)) return;
    const isWhole = text.length <= LONGEST_LITERAL;
    return void views.push({ form, text: cut(text, LONGEST_LITERAL), key: hash(literal(value, true)), is_literal: isWhole });
  } catch {
    views.push({ form, text: `a ${className(value)}`, key: 0, is_literal: false });
  }
  if (depth > 2 || typeof value !== "object") return;
  const add = (read, inner, deeper = 1) => {
    try {
      addViews(read(), inner, depth + deeper, views);
    } catch {
      // What cannot be read is not compared.
    }
  };
  if (Array.isArray(value)) {
    add(() => value.length, `${form}.length`);
    return value.slice(0, 8).forEach((item, at) => add(() => item, `${form}[${at}]`));
  }
  if (!/\[native code\]/.test(value.toString) || types.isNativeError(value)) add(() => String(value), `String(${form})`);
  if (typeof value.toJSON === "function") add(() => stringify(value), `JSON.stringify(${form})`);
  if (value[Symbol.iterator] && form === HOLE) add(() => firstItems(value), `[...${form}]`, 0);
  const inherited = Object.getOwnPropertyDescriptors(Object.getPrototypeOf(value) || {});
  for (const key of [...Object.keys(value), ...Object.keys(inherited).filter((key) => inherited[key].get)]) {
    if (isName(key) && !/^[_$]/.test(key)) add(() => value[key], `${form}.${key}`);
  }
}

function firstItems(iterable) {
  const items = [];
  for (const item of iterable) if (items.push(item) > MOST_ITEMS) throw new RangeError();
  return items;
}

const className = (value) => String((value && value.constructor && value.constructor.name) || typeof value);
// Half of a surrogate pair is not JSON to every reader.
const cut = (text, length) => Buffer.from(text.slice(0, length)).toString();

function thrown(error) {
  const isError = Object(error) === error && typeof error.name === "string";
  const message = cut(String(isError ? error.message : error).split("\n")[0], 200);
  const isMisuse = isError && /^(Type|Reference)Error$/.test(error.name) && MISUSE.test(message);
  const place = isError && String(error.stack).split("\n").find((line) => /^\s+at /.test(line));
  const isOutside = isMisuse && /\beval at /.test(place);
  return { classes: [isError ? error.name : ""], module: "", message, is_misuse: isMisuse, is_outside: isOutside };
}

// Only a script's time-out can end a loop that never yields.
const timed = vm.createContext({});
const CALL = new vm.Script("call()");
function within(milliseconds, call) {
  timed.call = call;
  return CALL.runInContext(timed, { timeout: milliseconds });
}

async function run({ imports, setup, last }, modules, Function, milliseconds) {
  const isAsync = /\(await /.test(setup + last);
  let call;
  hits.clear();
  try {
    const values = imports.map(({ module, name }) => {
      const loaded = modules.get(module);
      if (!loaded || (name !== "*" && !(name in loaded.exports))) throw new ReferenceError();
      return name === "*" ? loaded.exports : loaded.exports[name];
    });
    const body = `return ${isAsync ? "async " : ""}() => {\n${setup.join("\n")}\nreturn ${last};\n};`;
    call = new Function(...imports.map(({ binding }) => binding), body)(...values);
  } catch {
    return "unloadable";
  }
  let timer;
  const late = { code: "ERR_SCRIPT_EXECUTION_TIMEOUT" };
  const returned = (value) => {
    const views = [];
    if (types.isPromise(value)) value.catch(() => {});
    addViews(value, HOLE, 0, views);
    return { returned: views };
  };
  try {
    if (!isAsync) return within(milliseconds, () => returned(call()));
    const expiry = new Promise((_, reject) => (timer = setTimeout(reject, milliseconds, late)));
    const value = await Promise.race([within(milliseconds, call), expiry]);
    return within(milliseconds, () => returned(value));
  } catch (error) {
    return error && error.code === late.code ? "hung" : { threw: thrown(error) };
  } finally {
    clearTimeout(timer);
  }
}

process.rdebateHit = (probe) => void hits.add(probe);

/** `loaders` has a function for each module. `realm` is the global object of the context in which those run. */
process.rdebateReplay = async (loaders, realm) => {
  const batch = JSON.parse(fs.readFileSync(`${__dirname}/programs.json`, "utf8"));
  const modules = new Map();
  for (const module of new Set(batch.programs.flatMap(({ imports }) => imports.map(({ module }) => module)))) {
    try {
      modules.set(module, { exports: await loaders[module]() });
    } catch {
      // The programs that need it are unloadable.
    }
  }
  const log = openSync(`${__dirname}/batch.outcomes`, "w");
  guard();
  for (const event of ["unhandledRejection", "uncaughtException"]) process.removeAllListeners(event).on(event, () => {});
  for (const name of ["log", "info", "warn", "error", "debug", "trace"]) realm.console[name] = () => {};
  const worked = () => Object.values(process.cpuUsage()).reduce((user, system) => user + system) / 1e6;
  const [end, endOfWork] = [performance.now() + 1000 * batch.seconds, worked() + batch.seconds];
  // What a call leaves for later is guarded too.
  isGuarded = true;
  for (const program of batch.programs) {
    const started = performance.now();
    wasRefused = false;
    // The time-out goes by the clock, so it leaves room for a busy machine.
    const ending = await run(program, modules, realm.Function, Math.ceil(2000 * batch.patience));
    for (const { prototype } of [realm.Object, realm.Array]) for (const key of Object.keys(prototype)) delete prototype[key];
    const seconds = (performance.now() - started) / 1000;
    const reached = [...hits].sort((a, b) => a - b);
    writeSync(log, stringify({ ending: wasRefused ? "refused" : ending, hits: reached, seconds }) + "\n");
    if (performance.now() > end + (worked() > endOfWork ? 0 : 1000 * batch.delay)) break;
  }
  writeSync(log, "end\n");
  // Nothing that a call left behind may run, and no one reads the runner's report.
  process.reallyExit(0);
};
