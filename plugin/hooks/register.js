// The Claude Code mod of ts. It only carries events to `ts`, where the logic is.
// docs/claude-code.md, docs/history.md and docs/prompts.md say what it does.
// @ts-check

/** @typedef {import("claude-code").EngineInterface} Host */
/** @typedef {import("claude-code").SessionMessage} Message */
/** @typedef {import("claude-code").ApiContentBlock} Block */
/** @typedef {{ results: Record<string, string>, inputs: Record<string, Record<string, unknown>> }} Stubs */
/** @typedef {{ request?: import("claude-code").ModelCompleteRequest, reads?: string[], write?: string }} Work */
/** @typedef {{ prompt?: boolean, subagent?: boolean, budget?: boolean }} Wanted */
/** @typedef {{ wanted?: Wanted, notes?: string[], notices?: string[] }} Prompts */
/** @typedef {import("claude-code").ToolCallResult<"Bash">} BashResult */
/** @typedef {{ hookSpecificOutput?: { updatedToolOutput?: import("claude-code").ToolResultOf<"Bash">, updatedError?: string, additionalContext?: string }, systemMessage?: string, hooks_ran?: boolean, is_bypassed?: boolean }} HookReply */

// `ts setup` fills these two in. The plugin finds the binary itself, and reads a setting.
const TS = "";
const CUTS_HISTORY = false;

const TIMEOUT_MS = 10_000;
/** The host's settings wait no longer than this for the session to start. */
const START_MS = 2_000;
const SHOW_TOOL = "mcp__ts__show";
const WORKER_TOOLS = /** @type {const} */ (["mcp__ts__ask", "mcp__ts__draft"]);
const STUB_MARK = /\[ts\] Cut from history: /;
/** A prompt from anywhere else, such as a task's notice, is not the user's. */
const USERS_ORIGINS = ["composer", "bridge", "sdk"];
const TASK_FILE = /[\\/]tasks[\\/](\w+)\.output$/;

/** What a result is the output of, by the id of its call, until the result has been seen.
 * @type {Map<string, { line?: string, is_part?: boolean, isDone?: boolean }>} */
const sources = new Map();
/** The line of each command that went to the background. @type {Map<string, string>} */
const tasks = new Map();
/** Managed settings keep this event and `session.compact` from a mod, and a cut would be a paid summary.
 * @type {{ transcript: string, wasCold: boolean } | undefined} */
let started;
/** While this is set, the host's threshold is lowered. @type {{ usersValue?: string } | undefined} */
let armed;
let cutsHistory = CUTS_HISTORY;
/** The host's own model is the worker. Otherwise tools of those names are the MCP server's. */
let isWorker = false;
/** The events that the `[prompts]` settings need. No other is sent. @type {Wanted} */
let wanted = {};
/** The built-in tools that `ts audit --fix` found unused. ts is asked once. @type {Promise<string[]> | undefined} */
let deferred;
/** The `hooks` setting as the files have it, and as ts wants it. @type {{ given: string, wanted: unknown } | undefined} */
let lastHooks;
/** The host no longer calls our hooks for Bash, so this mod must. It is pending while that is settled. */
let takesBash = Promise.resolve(false);
/** As far as this mod knows, the host's shell will not hand the next call over. */
let isBypassed = false;
/** The transcript's path, and the session that it is of. @type {{ of: string, path: string } | undefined} */
let transcript;
let markStarted = () => {};
/** Until the session has started, the terminal interface does not hear that its hooks have changed. @type {Promise<void>} */
const hasStarted = new Promise((resolve) => (markStarted = resolve));
/** The one `ts hook-stream` that answers meanwhile. @type {{ token: import("claude-code").Child, root: string, env: string } | undefined} */
let held;
/** The `env` setting. A process that started before it changed does not know its secrets. */
let envSetting = "";
/** That process takes one payload at a time. @type {Promise<unknown>} */
let queue = Promise.resolve();
/** This stands for the payload that it has yet to answer. @type {object | undefined} */
let unanswered;
let isWatched = false;

/** @param {Host} $ */
function release($) {
  if (held) $.process.close({ token: held.token }).catch(() => {});
  held = undefined;
}

/**
 * Ends that process if it hangs. One timer serves many payloads, since each timer costs the host time.
 * @param {Host} $
 */
function watch($) {
  if (isWatched || !unanswered) return;
  const watched = unanswered;
  $.clock.after(TIMEOUT_MS, () => {
    isWatched = false;
    if (unanswered === watched) release($);
    else watch($);
  });
  isWatched = true;
}

/**
 * @param {Host} $
 * @param {string} root
 * @param {string} line
 * @returns {Promise<string>}
 */
async function exchange($, root, line) {
  if (held?.root !== root || held.env !== envSetting) release($);
  const env = { CLAUDE_PROJECT_DIR: root };
  held ??= { root, env: envSetting, token: (await $.process.open({ argv: [TS, "hook-stream", "claude"], env })).token };
  const { token } = held;
  unanswered = {};
  watch($);
  const read = async () => {
    let reply = "";
    while (!reply.endsWith("\n")) {
      const piece = await $.process.read({ token });
      if (!("text" in piece)) throw new Error("ts has ended");
      if (piece.stream === "stdout") reply += piece.text;
    }
    return reply;
  };
  try {
    return (await Promise.all([read(), $.process.send({ token, text: `${line}\n` })]))[0];
  } catch (fault) {
    // Its reply may still come, and would be taken for the next one.
    release($);
    throw fault;
  } finally {
    unanswered = undefined;
  }
}

/**
 * @param {Host} $
 * @param {{ root: string }} payload
 */
function askHeld($, payload) {
  const reply = queue.then(() => exchange($, payload.root, JSON.stringify(payload)));
  queue = reply.catch(() => {});
  return reply;
}

/**
 * @param {Host} $
 * @param {{ root: string }} payload
 */
async function askNew($, payload) {
  const argv = TS ? [TS, "hook", "claude"] : ["sh", `${$.plugin.root}/hooks/launch.sh`];
  const env = { CLAUDE_PROJECT_DIR: payload.root };
  return (await $.process.run(argv, { stdin: JSON.stringify(payload), env, timeoutMs: TIMEOUT_MS })).stdout;
}

/**
 * The fields that the host puts into every hook's payload.
 * @param {Host} $
 */
async function whereabouts($) {
  const [session_id, cwd, root] = await Promise.all([$.session.id(), $.session.cwd(), $.session.root()]);
  const of = `${session_id} ${root}`;
  if (transcript?.of !== of) transcript = { of, path: (await $.session.info()).transcriptPath };
  return { session_id, cwd, root, transcript_path: transcript.path };
}

/**
 * Sends what the host would send one of our hooks, and again if the process had ended. Never rejects.
 * @param {Host} $
 * @param {{ root: string }} payload
 * @returns {Promise<HookReply | undefined>}
 */
async function callHook($, payload) {
  try {
    return JSON.parse(await askHeld($, payload).catch(() => askHeld($, payload)));
  } catch {
    return undefined;
  }
}

/**
 * Does what the hooks before and after a Bash call would have done, and can replace a failure too.
 * @param {Host} $
 * @param {{ tool: string, tool_use_id: string, agentId?: string }} e
 * @param {() => Promise<BashResult>} run
 * @param {AbortSignal} signal
 * @returns {Promise<BashResult>}
 */
async function inPlaceOfHooks($, e, run, signal) {
  const { tool, tool_use_id, agentId, ...tool_input } = e;
  const fields = { tool_name: tool, tool_use_id, agent_id: agentId, tool_input, is_from_mod: true };
  const describe = () => whereabouts($).then((it) => ({ ...it, ...fields }), () => undefined);
  const announced = (await takesBash) ? describe() : undefined;
  const before = announced?.then((call) => call && callHook($, withEvent(call, "PreToolUse")));
  // A hand-over must find the call announced. Any other command need not wait for that.
  if (!isBypassed) await before;
  const ran = await run();
  if ((await before)?.hooks_ran || !(announced || (await takesBash))) return ran;
  const call = await (announced ?? describe());
  if (!call) return ran;
  const hasFailed = ran.isError || ran.deny !== undefined;
  const reply = await callHook($, hasFailed
    ? withEvent(call, "PostToolUseFailure", { error: ran.text ?? "", is_interrupt: signal.aborted })
    : withEvent(call, "PostToolUse", { tool_response: ran.result }));
  isBypassed = reply?.is_bypassed === true;
  if (reply && ran.isError && !signal.aborted) sources.set(tool_use_id, { isDone: true });
  if (reply?.systemMessage) $.ui.log(reply.systemMessage.replace(/^ts: /, ""));
  const output = reply?.hookSpecificOutput;
  if (!output || ran.deny !== undefined) return ran;
  const context = [...(ran.context ?? []), ...(output.additionalContext ? [output.additionalContext] : [])];
  // After a failure this is no refusal but the call's error, which has no place for context.
  if (output.updatedError) return { deny: [output.updatedError, ...context].join("\n\n") };
  return output.updatedToolOutput ? { result: output.updatedToolOutput, context } : { ...ran, context };
}

/**
 * @param {{ root: string }} call
 * @param {string} hook_event_name
 * @param {object} [fields]
 */
function withEvent(call, hook_event_name, fields) {
  return { ...call, hook_event_name, ...fields };
}

/**
 * Says why a call that quotes a stub must not run, if it would write that stub somewhere.
 * @param {Host} $
 * @param {{ tool: string }} call
 */
async function refusalOf($, call) {
  const input = JSON.stringify(call);
  return STUB_MARK.test(input) ? (await ask($, "check", { tool: call.tool, input })).error : undefined;
}

/**
 * The user does not see what a subagent's hook says, so its warnings are asked for here.
 * @param {Host} $
 * @param {{ agentId?: string }} call
 */
async function warnOfBudget($, call) {
  if (wanted.budget && call.agentId) (await ask($, "budget", {})).notices?.forEach((it) => $.ui.log(it));
}

/**
 * The `hooks` setting without ours for Bash. ts is asked in the very way that it will be for each
 * call, so if any of that does not work here, the hooks stay.
 * @param {Host} $
 * @param {unknown} given
 * @returns {Promise<unknown>}
 */
async function hooksWithoutBash($, given) {
  if (lastHooks?.given === JSON.stringify(given)) return lastHooks.wanted;
  try {
    const payload = { ...(await whereabouts($)), hook: "mod.hooks", hooks: given };
    lastHooks = { given: JSON.stringify(given), wanted: JSON.parse(await askHeld($, payload)).hooks };
    return lastHooks.wanted;
  } catch {
    return undefined;
  }
}

/**
 * Never rejects: a fault here must cost only savings.
 * @param {Host} $
 * @param {string} event
 * @param {object} fields
 * @returns {Promise<{ text?: string, texts?: string[], error?: string, cuts?: boolean, stubs?: Stubs, works?: boolean } & Work & Prompts>}
 */
async function ask($, event, fields) {
  try {
    const [session_id, cwd, root] = await Promise.all([$.session.id(), $.session.cwd(), $.session.root()]);
    const payload = { hook: `mod.${event}`, session_id, cwd, root, transcript_path: started?.transcript, ...fields };
    return JSON.parse(await askNew($, payload));
  } catch {
    return {};
  }
}

/**
 * The block with its text shortened and masked, where the hooks could not do that.
 * @param {Host} $
 * @param {Block} block
 * @param {string} tool
 * @param {string | undefined} agent_id
 * @returns {Promise<Block>}
 */
async function shorten($, block, tool, agent_id) {
  const id = String(block.tool_use_id);
  const source = sources.get(id);
  sources.delete(id);
  const isMissed = tool === "Bash" ? block.is_error === true && !source?.isDone : source || tool.startsWith("mcp__");
  if (block.type !== "tool_result" || !isMissed) return block;
  /** @type {Block[]} */
  const parts = Array.isArray(block.content) ? block.content : [{ type: "text", text: block.content }];
  const sent = parts.map((part) => (typeof part.text === "string" ? part.text : ""));
  const { texts } = await ask($, "result", { tool, id, agent_id, texts: sent, ...source });
  if (!texts) return block;
  const content = parts.map((part, at) => (sent[at] ? { ...part, text: texts[at] } : part));
  return { ...block, content: Array.isArray(block.content) ? content : texts[0] };
}

/** @type {import("claude-code").Hook<"session.append">} */
async function shortenMissed($, e, next) {
  const tool = e.origin.kind === "tool" && "tool" in e.origin ? String(e.origin.tool) : "";
  const content = await Promise.all(e.message.content.map((block) => shorten($, block, tool, e.agentId)));
  const isSame = content.every((block, at) => block === e.message.content[at]);
  return next(isSame ? e : { ...e, message: { ...e.message, content } });
}

/**
 * @param {Host} $
 * @param {readonly Message[]} messages
 * @param {object} fields
 */
async function askForStubs($, messages, fields) {
  const { context, promptCache } = await $.session.usage();
  const plain = messages.map(({ role, text, toolUses, toolResults = [] }) => ({
    role,
    length: text.length,
    calls: toolUses.map(({ tool_use_id, tool, input }) => ({ id: tool_use_id, tool, input })),
    results: toolResults.map(({ tool_use_id, text, isError }) => ({ id: tool_use_id, text, is_error: isError })),
  }));
  const cache = { model: await $.session.model(), ttl: promptCache?.ttl, context_tokens: context.tokens };
  return ask($, "cut", { messages: plain, ...cache, ...fields });
}

/**
 * A message keeps its handle, and so all that the host knows of it, unless it gets a stub.
 * @param {readonly Message[]} messages
 * @param {Stubs} stubs
 * @returns {Message[]}
 */
function withStubs(messages, { results, inputs }) {
  const isThinking = (/** @type {Message} */ it) => it.role === "assistant" && !it.text && !it.toolUses.length;
  return messages.filter((it) => !isThinking(it)).map((message) => {
    const { role, text, toolUses, toolResults } = message;
    if (!toolUses.some((it) => inputs[it.tool_use_id]) && !toolResults?.some((it) => results[it.tool_use_id])) {
      return message;
    }
    return {
      role,
      text,
      toolUses: toolUses.map(({ tool_use_id: id, tool, input }) => ({ tool_use_id: id, tool, input: inputs[id] ?? input })),
      toolResults: toolResults?.map(({ tool_use_id: id, text, isError }) => ({ tool_use_id: id, text: results[id] ?? text, isError })),
    };
  });
}

/**
 * Has the host compact before its next request, if the cache has expired and there is enough to cut.
 * @param {Host} $
 */
async function armIfCold($) {
  const cache = (await $.session.usage()).promptCache;
  const isCold = cache ? (cache.expiresAt ?? Infinity) < (await $.clock.now()) : started?.wasCold;
  if (!started || !isCold || armed) return;
  // The lower threshold would hold for a subagent too.
  if ((await $.agent.list()).some(({ status }) => !["completed", "failed", "killed"].includes(status))) return;
  if (!(await askForStubs($, await $.session.messages(), { is_trial: true })).cuts) return;
  armed = { usersValue: await $.env.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE") };
  await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "1");
}

/** @param {Host} $ */
async function disarm($) {
  if (armed) await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", armed.usersValue);
  armed = undefined;
}

/** @param {Host} $ */
async function registerWorker($) {
  const text = { type: "string" };
  const texts = { type: "array", items: text };
  await $.tool.register({
    name: "ask",
    description: "A cheaper model reads large files and answers a question. The lines that it cites are checked.",
    inputSchema: { type: "object", properties: { question: text, files: texts }, required: ["question", "files"] },
  });
  await $.tool.register({
    name: "draft",
    description: "A cheaper model writes a new file, such as a test, in the manner of the files in like. It never overwrites.",
    inputSchema: { type: "object", properties: { spec: text, like: texts, to: text }, required: ["spec", "like", "to"] },
  });
}

/**
 * Has the host's small model do a call of `ask` or `draft`, on files that the user's rules leave open.
 * @param {Host} $
 * @param {object} call
 * @returns {Promise<{ text?: string, error?: string }>}
 */
async function work($, call) {
  const { request, reads = [], write, ...ended } = await ask($, "work", { call });
  if (!request) return ended;
  for (const file_path of reads) {
    const { decision } = await $.tool.check({ tool: "Read", input: { file_path } });
    if (decision !== "allow") return { error: `The permission rules guard ${file_path}, so nothing was sent` };
  }
  if (write) {
    const { decision, rule } = await $.tool.check({ tool: "Write", input: { file_path: write, content: "" } });
    // The user has allowed this call, which stands for the usual question about a new file.
    if (decision === "deny" || (decision === "ask" && rule)) return { error: `The permission rules guard ${write}` };
  }
  return ask($, "work", { call, reply: await $.model.complete(request) });
}

/** @param {import("claude-code").On} on */
export function register(on) {
  on("session.start", async ($, e, next) => {
    markStarted();
    const { cuts, works, ...more } = await ask($, "start", { cuts: CUTS_HISTORY });
    wanted = more.wanted ?? {};
    cutsHistory = cuts === true;
    // With no answer, ts is missing or turned off.
    if (cuts === undefined) return next(e);
    isWorker = works === true;
    if (isWorker) await registerWorker($);
    await $.command.register({ name: "ts", description: "What ts has saved in this session, and the state of the cache" });
    await $.tool.register({
      name: "show",
      description: "Prints the original behind a `ts show ID` note, without running anything.",
      inputSchema: {
        type: "object",
        properties: { id: { type: "string" }, lines: { type: "string", description: "A-B" }, grep: { type: "string" } },
        required: ["id"],
      },
      isDeferred: true,
    });
    return next(e);
  });

  on("classic.SessionStart", (_, e, next) => {
    if (!e.agent_id) started = { transcript: e.transcript_path, wasCold: e.prompt_cache_likely_expired === true };
    return next(e);
  });

  on("tool.describe", async ($, e, next) => {
    deferred ??= ask($, "deferred", {}).then(({ texts }) => texts ?? []);
    const described = await next(e);
    return (await deferred).includes(e.tool) ? { ...described, isDeferred: true } : described;
  });

  on("command.run", { command: "ts" }, async ($) => {
    const { promptCache } = await $.session.usage();
    const left = (promptCache?.expiresAt ?? NaN) - (await $.clock.now());
    const state = { cuts: cutsHistory, may_cut: started !== undefined, was_cold: started?.wasCold };
    const { text } = await ask($, "status", { ...state, cache_ms_left: left });
    return { text: text ?? "ts did not answer. `ts doctor` says why." };
  });

  // Each event that is heard costs a call some milliseconds, so a Bash call that succeeds raises only one.
  on("tool.call", { tool: /^(?!Bash$)/ }, async ($, e, next) => {
    const call = /** @type {Record<string, unknown> & { tool: string, tool_use_id: string }} */ (e);
    await warnOfBudget($, e);
    if (call.tool === SHOW_TOOL) {
      const { text, error } = await ask($, "show", { id: call.id, lines: call.lines, grep: call.grep });
      return text === undefined ? { deny: error ?? "ts did not answer" } : { result: text };
    }
    const refusal = await refusalOf($, call);
    if (refusal) return { deny: refusal };

    const task = call.tool === "Read" ? TASK_FILE.exec(String(call.file_path))?.[1] : undefined;
    // The ids of commands start so. A subagent's file is its report.
    if (task?.startsWith("b")) {
      sources.set(call.tool_use_id, { line: tasks.get(task), is_part: "offset" in call || "limit" in call });
    }
    return next(e);
  });

  on("tool.call", { tool: "Bash", command: STUB_MARK }, async ($, e, next) => {
    const refusal = await refusalOf($, e);
    return refusal ? { deny: refusal } : next(e);
  });

  // The host runs under what this answers, for as long as the mod is loaded.
  on("settings.read", async ($, e, next) => {
    if (next.origin.plugin !== "engine" || e.source) return next(e);
    const reading = next(e);
    // An organisation's policy may keep `tool.run` from a mod.
    const mayTake = TS && !e.layers.some(({ source }) => source === "policy");
    const asking = reading.then(async ({ value }) => {
      envSetting = JSON.stringify(value?.env ?? {});
      if (!mayTake || !value?.hooks || value.disableAllHooks) return undefined;
      await Promise.race([hasStarted, $.clock.sleep(START_MS).catch(() => {})]);
      return hooksWithoutBash($, value.hooks);
    });
    takesBash = asking.then(Boolean, () => false);
    const [read, hooks] = await Promise.all([reading, asking]);
    return hooks ? { value: { ...read.value, hooks } } : read;
  });

  on("tool.run", { tool: "Bash" }, async ($, e, next) => {
    await warnOfBudget($, e);
    const line = e.command;
    const run = async () => {
      const ran = await next(e);
      const background = ran.isError ? undefined : ran.result?.backgroundTaskId;
      if (background) tasks.set(background, line);
      if (ran.isError) sources.set(e.tool_use_id, { line });
      return ran;
    };
    return inPlaceOfHooks($, e, run, next.signal);
  });

  // Unlike `tool.call`, this comes only once the user's rules have allowed the call.
  on("tool.run", { tool: WORKER_TOOLS }, async ($, e, next) => {
    if (!isWorker) return next(e);
    const { text, error } = await work($, e).catch((fault) => ({ text: undefined, error: String(fault) }));
    return text === undefined ? { deny: error ?? "ts did not answer" } : { result: text };
  });

  on("session.append", { door: "tool-result", origin: { tool: /^(?:Read$|mcp__)/ } }, shortenMissed);
  on("session.append", { door: "tool-result", origin: { tool: "Bash" }, message: { content: { is_error: true } } }, shortenMissed);

  on("prompt.submit", async ($, e, next) => {
    if (cutsHistory && !e.turnId && !e.command) await armIfCold($);
    if (!wanted.prompt || e.command || e.isMeta || !USERS_ORIGINS.includes(e.origin.kind)) return next(e);
    const { text = e.text, notes = [], notices = [] } = await ask($, "prompt", { text: e.text });
    const entered = await next({ ...e, text, ...(notes.length ? { context: [...(e.context ?? []), ...notes] } : {}) });
    // Above a long prompt, a notice would be off the screen.
    notices.forEach((it) => $.ui.log(it));
    return entered;
  });

  on("agent.spawn", async ($, e, next) => {
    // A teammate does not report, and a workflow's script says what its agents return.
    if (!wanted.subagent || e.resume || e.isTeammate || e.workflow) return next(e);
    const { text = e.prompt } = await ask($, "subagent", { text: e.prompt });
    return next({ ...e, prompt: text });
  });

  on("session.compact", async ($, e, next) => {
    const isOurs = armed !== undefined && e.trigger !== "manual";
    if (!isOurs && !(cutsHistory && e.trigger === "auto")) return next(e);
    const isDue = e.trigger === "auto" && !(isOurs && e.agentId);
    const fields = { is_full: !isOurs, agent_id: e.agentId };
    const reply = isDue ? await askForStubs($, e.messages, fields).catch(() => undefined) : undefined;
    if (isOurs && isDue) await disarm($);
    if (reply?.stubs) return { messages: withStubs(e.messages, reply.stubs) };
    return isOurs ? { skip: "ts has nothing to cut" } : next(e);
  }).catch((_, e, next) => (next.called || !cutsHistory ? next(e) : { skip: "ts could not cut" }));

  // If the host did not compact before this request, it must not do so later, on a warm cache.
  on("turn.step", { index: 0 }, async function* ($, e, next) {
    if (!e.agentId) await disarm($);
    // The end of the last turn has closed the bypass.
    isBypassed = false;
    return yield* next(e);
  });
}
