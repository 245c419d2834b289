"""The types of entry that Codex is known to write, and that hold nothing to keep.

Each repeats another line, is bookkeeping, or is encrypted.
"""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


SKIPPED = _names("""
    session_meta world_state token_usage_record inter_agent_communication_metadata

    additional_tools compaction compaction_summary context_compaction ghost_snapshot
    tool_search_call tool_search_output image_generation_call

    agent_message_delta agent_reasoning_delta agent_reasoning_section_break background_event
    collab_agent_interaction_end collab_agent_spawn_end collab_close_end collab_resume_end
    collab_waiting_end context_compacted dynamic_tool_call_request dynamic_tool_call_response
    entered_review_mode exec_command_begin exec_command_output_delta exited_review_mode
    guardian_assessment image_generation_end item_started mcp_tool_call_begin mcp_tool_call_end
    patch_apply_begin plan_update session_configured sub_agent_activity thread_goal_updated
    thread_name_updated thread_rolled_back thread_settings_applied token_count turn_diff
    undo_completed view_image_tool_call web_search_begin web_search_end

    CollabAgentToolCall ContextCompaction DynamicToolCall EnteredReviewMode ExitedReviewMode
    HookPrompt ImageGeneration ImageView SubAgentActivity WebSearch
""")
