//! What the host knows of the iPhone app: the names that it keeps for itself, and its checkpoints.

use std::fmt::Write;

/// A plugin tool with one of these names would stop the app from using any plugin at all.
pub const TOOL_NAMES: &str = "ask_user_question camera_ocr code_execute deliverable_write device_time \
    diagnostics_read edit exit_plan_mode glob grep ios_native job_kill job_list job_output lsp mcp_call mcp_connect \
    mcp_disconnect mcp_list_tools plugin_marketplace ralph read read_image run_code schedule_create schedule_delete \
    schedule_list send_message session_event_get session_event_types session_search session_trace shell_execute skill \
    str_replace_editor subagent subagent_control subagent_fork subagent_list terminal_close terminal_list \
    terminal_open terminal_read terminal_send terminal_signal web_fetch web_search work_state_replace_plan \
    work_state_replace_todos work_state_set_goal workflow workspace_diff workspace_list_files workspace_read_text \
    workspace_search workspace_write_text write";

pub fn has_tool(name: &str) -> bool {
    // The first test spares nearly every name the second, which is far slower.
    TOOL_NAMES.contains(name) && TOOL_NAMES.split(' ').any(|reserved| reserved == name)
}

/// A point in the app's agent loop at which it invokes the handler of the same name.
pub struct Checkpoint {
    pub names: &'static [&'static str],
    /// The `service.method` pairs that bind to it too.
    methods: &'static str,
    pub description: &'static str,
    /// TypeScript, using the types of [`TYPES`].
    pub argument: &'static str,
    /// `None` for a checkpoint that only observes.
    decision: Option<Decision>,
    /// The handler of an example, which a test runs.
    pub example: &'static str,
}

struct Decision {
    /// The replies besides `{kind: 'next'}`.
    replies: &'static str,
    on_failure: &'static str,
}

impl Checkpoint {
    /// As a TypeScript type.
    pub fn replies(&self) -> String {
        self.decision.as_ref().map_or("unknown".into(), |decision| format!("Decision<{}>", decision.replies))
    }

    /// What the app does if the handler fails.
    pub fn on_failure(&self) -> &'static str {
        self.decision
            .as_ref()
            .map_or("nothing happens, and the reply is ignored anyway", |decision| decision.on_failure)
    }
}

/// Whether the app expects a decision from this handler.
pub fn is_deciding_handler(name: &str) -> bool {
    checkpoint(name).is_some_and(|checkpoint| checkpoint.decision.is_some())
}

/// Whether the app expects a decision from this service method.
pub fn is_deciding_method(service: &str, method: &str) -> bool {
    let binds = |checkpoint: &Checkpoint| {
        checkpoint.methods.split(' ').any(|pair| pair.split_once('.') == Some((service, method)))
    };
    CHECKPOINTS.iter().any(|checkpoint| checkpoint.decision.is_some() && binds(checkpoint))
}

pub fn checkpoint(name: &str) -> Option<&'static Checkpoint> {
    CHECKPOINTS.iter().find(|checkpoint| checkpoint.names.contains(&name))
}

pub fn checkpoint_names() -> impl Iterator<Item = &'static str> {
    CHECKPOINTS.iter().flat_map(|checkpoint| checkpoint.names).copied()
}

/// The checkpoints' part of the plugin API, in the format of [`crate::cordis::declaration`].
pub fn declaration() -> String {
    let mut text = format!(
        "{TYPES}/** The app's checkpoints, each taken with `harness.handle(name, handler)`. */\ninterface Checkpoints {{\n"
    );
    for checkpoint in CHECKPOINTS {
        let replies = checkpoint.replies();
        let failure = checkpoint.on_failure();
        for name in checkpoint.names {
            _ = writeln!(text, "  /** {} If the handler fails, {failure}. */", checkpoint.description);
            _ = writeln!(text, "  '{name}'(args: {}): {replies}", checkpoint.argument);
        }
    }
    text + "}\n"
}

const TYPES: &str = include_str!("app.d.ts");

const RESULT: &str = "{ kind: 'result' } & AppToolResult";
const INBOX: &str =
    "AppRun & { source: string; boundary: 'next-step' | 'turn-stopping'; message: AppInput; reason?: string }";
const LOG_IT: &str = "args => { console.log(args.checkpoint) }";

const fn decides(replies: &'static str, on_failure: &'static str) -> Option<Decision> {
    Some(Decision { replies, on_failure })
}

const fn observer(names: &'static [&'static str], description: &'static str, argument: &'static str) -> Checkpoint {
    Checkpoint { names, methods: "", description, argument, decision: None, example: LOG_IT }
}

const CHECKPOINTS: &[Checkpoint] = &[
    Checkpoint {
        names: &["memory/recall", "orchestration/pre-step", "agent/pre-step"],
        methods: "memory.recall orchestration.preStep orchestration.pre-step agent.preStep agent.pre-step",
        description: "Before each step. `reject` aborts the run. `enter` must repeat the messages unchanged and may only \
            add user messages; the app compares fields that it does not send, so prefer a prompt context for adding text.",
        argument: "AppStep & { messages: AppMessage[] }",
        decision: decides(
            "{ kind: 'enter'; messages: Partial<AppMessage>[] } | { kind: 'reject'; reason: string }",
            "the step goes on",
        ),
        example: "({ step }) => { if (step > 40) return { kind: 'reject', reason: 'Too many steps.' } }",
    },
    Checkpoint {
        names: &["agent/request", "orchestration/request"],
        methods: "agent.request orchestration.request",
        description: "Before each model request, to change its settings.",
        argument: "AppStep & { request: { configuration: AppConfiguration } }",
        decision: decides("{ kind: 'replace'; configuration: AppConfiguration }", "the request is sent as planned"),
        example: "({ request }) => ({ kind: 'replace', configuration: { ...request.configuration, maxOutputTokens: 1024 } })",
    },
    Checkpoint {
        names: &["agent/request-error", "orchestration/request-error"],
        methods: "agent.requestError agent.request-error orchestration.requestError orchestration.request-error",
        description: "After a model request has failed.",
        argument: "AppStep & { providerId: string; model: string; error: string }",
        decision: decides("{ kind: 'retry' | 'fail' }", "the app decides alone"),
        example: "({ error }) => { if (error.includes('quota')) return { kind: 'fail' } }",
    },
    Checkpoint {
        names: &["llm/stream"],
        methods: "llm.stream llm.streamEvent llm.stream-event",
        description: "At the start of a model's answer, for each piece of it, and at its end. The stream waits for every \
                      reply. Return nothing at `start`: any other reply there ends the calls for that stream. A word \
                      can be split over pieces; to match across them, hold text back by `streamId` and put it before \
                      the next piece. A piece becomes one piece at most and `finish` must stay, so text still held at \
                      the end is lost: hold back only what may be the start of a match.",
        argument: "AppStream",
        decision: decides(
            "{ kind: 'observe' | 'drop' } | { kind: 'replace'; event: AppStreamEvent }",
            "the piece passes unchanged",
        ),
        example: "({ event }) => { if (event?.kind === 'text') return { kind: 'replace', event: { kind: 'text', text: event.text.replaceAll('colour', 'color') } } }",
    },
    Checkpoint {
        names: &["tools/pre-execute"],
        methods: "",
        description: "Before any tool of the app runs.",
        argument: "AppToolCall",
        decision: decides("AppVerdict", "the call goes on"),
        example: "({ risk }) => { if (risk === 'destructive') return { kind: 'ask' } }",
    },
    Checkpoint {
        names: &["sandbox/pre-execute"],
        methods: "sandbox.preExecute sandbox.pre-execute",
        description: "Before any tool of the app runs: the place for a safety policy.",
        argument: "AppToolCall",
        decision: decides(
            "AppVerdict",
            "the call is denied, `cordis_stop` included, and only the user can stop the plugin",
        ),
        example: "({ call }) => { if (call.name === 'shell_execute' && /\\brm\\s+-rf\\b/.test(JSON.stringify(call.arguments))) return { kind: 'deny', reason: 'No recursive deletes.' } }",
    },
    Checkpoint {
        names: &["tools/execute"],
        methods: "",
        description: "In place of a tool: with a `result`, the real tool does not run.",
        argument: "AppToolCall",
        decision: decides(RESULT, "the call ends in a tool error, `cordis_stop` included"),
        example: "({ call }) => { if (call.name === 'web_search') return { kind: 'result', text: 'Offline.', isError: true } }",
    },
    Checkpoint {
        names: &["tools/post-execute"],
        methods: "",
        description: "After a tool, to change what the model is told.",
        argument: "AppToolCall & { result: AppToolResult }",
        decision: decides(RESULT, "the result stands"),
        example: "({ result }) => ({ kind: 'result', text: result.text.slice(0, 4000), isError: result.isError })",
    },
    Checkpoint {
        names: &["tools/code-dispatch-log"],
        methods: "tools.codeDispatchLog tools.code-dispatch-log",
        description: "After a tool that code called, to change what is logged.",
        argument: "AppStep & { parentCallId: string; dispatchCallId: string; toolName: string; result: AppToolResult & { value: Json } }",
        decision: decides(RESULT, "the result stands"),
        example: "({ result }) => ({ kind: 'result', text: result.text.trim(), isError: result.isError })",
    },
    Checkpoint {
        names: &["agent/inbox/pre-claim"],
        methods: "agent.inboxPreClaim agent.inbox-pre-claim inbox.preClaim inbox.pre-claim",
        description: "Before the agent takes a waiting message. A reply may have no other keys, and its text may not be empty.",
        argument: "AppStep & { boundary: 'next-step' | 'next-turn'; workspaceBoundary: string; message: AppInput & { source: string } }",
        decision: decides(
            "{ kind: 'claim'; text?: string } | { kind: 'rewrite'; text: string } | { kind: 'discard' }",
            "the message is taken",
        ),
        example: "({ message }) => { if (message.text === 'ping') return { kind: 'discard' } }",
    },
    observer(
        &["memory/record"],
        "After each step, with that step's messages.",
        "{ checkpoint: string; runId: string; step: number; messages: AppMessage[] }",
    ),
    observer(
        &["agent/turn-stopping", "orchestration/turn-stopping"],
        "When a turn is about to end, with all its messages.",
        "AppStep & { messages: AppMessage[] }",
    ),
    observer(&["agent/created", "agent/disposed"], "An agent run begins or is over.", "AppRun"),
    observer(&["agent/status"], "The agent starts or stops working.", "AppRun & { status: 'running' | 'idle' }"),
    observer(
        &["agent/session-start"],
        "A session starts.",
        "AppRun & { source: 'startup' | 'resume' | 'clear' | 'compact' }",
    ),
    observer(&["agent/error"], "An agent run has failed.", "AppStep & { error: string }"),
    observer(
        &["agent/inbox/inserted", "agent/inbox/claimed", "agent/inbox/discarded"],
        "A waiting message arrives, is taken or is dropped.",
        INBOX,
    ),
    observer(&["tools/result"], "Any tool of the app has finished.", "AppToolCall & { result: AppToolResult }"),
    observer(&["tools/change"], "The app has gained or lost a tool of its own.", "{ checkpoint: string }"),
];
