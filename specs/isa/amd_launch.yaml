# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: How an AMD kernel starts. The names are those of its descriptor, without .amdhsa_.

launch:
  defaults:   # for what a chip's descriptor lacks, or leaves to the linker
    {user_sgpr_private_segment_buffer: 0, user_sgpr_flat_scratch_init: 0, user_sgpr_kernarg_preload_length: 0,
     wavefront_size32: 0, accum_offset: 0, next_free_vgpr: 1024, next_free_sgpr: 1024, group_segment_fixed_size: 0,
     private_segment_fixed_size: 0, user_sgpr_kernarg_preload_offset: 0}
  lds_bytes: group_segment_fixed_size
  scratch_bytes: private_segment_fixed_size
  arg_bytes: kernarg_size
  unprinted: {user_sgpr_count: "words[13] >> 1 & (63 if target.generation == 125 else 31)"}
  counts:
    v: min(accum_offset or next_free_vgpr, next_free_vgpr)
    a: next_free_vgpr - accum_offset
    s: next_free_sgpr if target.generation == 9 else 1024   # later chips give every wave all
  require:
    - that: wavefront_size32 == (target.lanes == 32)
      message: the descriptor asks for waves of {{ 32 if wavefront_size32 else 64 }} lanes, and {{ target.name }} is checked with {{ target.lanes }}

  hidden: ["grid[0]", "grid[1]", "grid[2]", "threads[0] | threads[1] << 16", "threads[2]", 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, dimensions]

  registers:
    scratch_buffer: {file: s, when: user_sgpr_private_segment_buffer, size: 4}
    dispatch:       {file: s, when: user_sgpr_dispatch_ptr, size: 2}
    queue:          {file: s, when: user_sgpr_queue_ptr, size: 2}
    arguments:      {file: s, when: user_sgpr_kernarg_segment_ptr, size: 2, value: arguments >> 32 * n}
    dispatch_id:    {file: s, when: user_sgpr_dispatch_id, size: 2}
    flat_scratch:   {file: s, when: user_sgpr_flat_scratch_init, size: 2}
    scratch_size:   {file: s, when: user_sgpr_private_segment_size}
    preloaded:      {file: s, size: user_sgpr_kernarg_preload_length, value: "argument_words[user_sgpr_kernarg_preload_offset + n]"}
    end_of_user:    {file: s, at: user_sgpr_count, size: 0}
    group_x:        {file: s, when: system_sgpr_workgroup_id_x and target.generation < 12, value: group_x}
    group_y:        {file: s, when: system_sgpr_workgroup_id_y and target.generation < 12, value: group_y}
    group_z:        {file: s, when: system_sgpr_workgroup_id_z and target.generation < 12, value: group_z}

    cluster:        {file: ttmp, at: 6, when: &new target.generation >= 12, value: 0}
    groups_y_z:     {file: ttmp, when: target.generation >= 12 and system_sgpr_workgroup_id_y + system_sgpr_workgroup_id_z, value: group_y | system_sgpr_workgroup_id_z * group_z << 16}
    wave:           {file: ttmp, at: 8, when: *new, value: wave << 25}
    groups_x:       {file: ttmp, when: *new, value: group_x}

    thread:         {file: v, when: has('packed_thread_ids'), value: thread_x | (system_vgpr_workitem_id > 0) * thread_y << 10 | (system_vgpr_workitem_id > 1) * thread_z << 20}
    threads:        {file: v, when: not has('packed_thread_ids'), size: system_vgpr_workitem_id + 1, value: thread_z if n == 2 else thread_y if n else thread_x}
