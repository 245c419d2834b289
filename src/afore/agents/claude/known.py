"""The types of entry that Claude Code is known to write, and that hold nothing to keep.

Each repeats another row, is bookkeeping, or is host text that comes again in every session.
"""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


SKIPPED_ROWS = _names("""
    agent-color agent-setting api-request api-request-blob api-request-route api-request-shape
    artifact-autoreact-ledger artifact-comment-monitor atis-latch attribution-snapshot
    bridge-session call-started content-replacement continued-in cost-state dev-mods ended-by-model
    file-history-delta file-history-snapshot fork-context-ref frame-link history-suppression
    isolation-latch last-prompt marble-origami-commit marble-origami-reset marble-origami-snapshot
    memory-mode mode observer-ref permission-mode pr-link progress queue-operation relocated
    repl-mode session-owner speculation-accept summary tag task-summary tools-used
""")

SKIPPED_ATTACHMENTS = _names("""
    agent_listing_delta agent_mention already_read_file auto_mode auto_mode_exit budget_usd
    command_permissions compact_file_reference compaction_reminder companion_intro
    context_efficiency critical_system_reminder date date_change deferred_tools_delta
    deferred_tools_record diagnostics directory dynamic_skill edited_image_file edited_text_file
    environment file hook_cancelled hook_permission_decision instructions invoked_skills
    max_turns_reached mcp_instructions_delta mcp_resource model nested_memory opened_file_in_ide
    output_style output_token_usage pdf_reference plan_file_reference plan_mode plan_mode_exit
    plan_mode_reentry prompt_snapshot relevant_memories remote_session_change selected_lines_in_ide
    session_context silent_turn_reminder skill_discovery skill_listing task_reminder task_status
    todo todo_reminder token_usage total_tokens_reminder ultrathink_effort verify_plan_reminder
""")

SKIPPED_BLOCKS = _names("redacted_thinking")
