#include "accelsim/options/option_names.h"

#include "base/text.h"

namespace warpglass::accelsim {
namespace {

struct NameFamily {
  std::string_view stem;
  std::string_view endings;
};

constexpr NameFamily kNameFamilies[] = {
    {"-accelwattch_hybrid_perfsim_",
     "CC_ACC CYCLES DRAM_RD DRAM_WR L1_RH L1_RM L1_WH L1_WM L2_RH L2_RM L2_WH L2_WM NOC NUM_SM_IDLE PIPE_DUTY "
     "SHARED_ACC VOLTAGE"},
    {"-checkpoint_", "CTA CTA_t insn_Y kernel option"},
    {"-dram_",
     "bnk_indexing_policy bnkgrp_indexing_policy data_command_freq_ratio dual_bus_interface elimnate_rw_turnaround "
     "latency seperate_write_queue_enable write_queue_size"},
    {"-gpgpu_cache:", "dl1 dl1PrefL1 dl1PrefShared dl2 dl2_texture_only il1"},
    {"-gpgpu_dram_", "burst_length buswidth partition_queues return_queue_size scheduler timing_opt"},
    {"-gpgpu_l1_", "banks banks_byte_interleaving banks_hashing_function cache_write_ratio latency"},
    {"-gpgpu_max_", "completed_cta concurrent_kernel cta cycle insn insn_issue_per_warp"},
    {"-gpgpu_n_",
     "chiplet_partition cluster_ejection_buffer_size clusters cores_per_cluster ldst_response_buffer_size mem "
     "mem_per_ctrlr sub_partition_per_mchannel"},
    {"-gpgpu_num_",
     "cta_barriers dp_units int_units mem_units reg_banks sched_per_core sfu_units sp_units tensor_core_units"},
    {"-gpgpu_operand_collector_num_in_ports_", "dp gen int mem sfu sp tensor_core"},
    {"-gpgpu_operand_collector_num_out_ports_", "dp gen int mem sfu sp tensor_core"},
    {"-gpgpu_operand_collector_num_units_", "dp gen int mem sfu sp tensor_core"},
    {"-gpgpu_ptx_",
     "convert_to_ptxplus force_max_capability inst_debug_file inst_debug_thread_uid inst_debug_to_file "
     "instruction_classification save_converted_ptxplus sim_mode use_cuobjdump"},
    {"-gpgpu_shmem_",
     "limited_broadcast num_banks option per_block size sizeDefault size_PrefL1 size_PrefShared warp_parts"},
    {"-gpgpu_",
     "TB_launch_latency adaptive_cache_config cdp_enabled cflog_interval chiplet_interleave clock_domains "
     "clock_gated_lanes clock_gated_reg_file coalesce_arch compute_capability_major compute_capability_minor "
     "concurrent_kernel_sm const_cache:l1 deadlock_detect dual_issue_diff_exec_units "
     "enable_specialized_operand_collector experimental_lib_support flush_l1_cache flush_l2_cache "
     "frfcfs_dram_sched_queue_size gmem_skip_L1D heap_size_limit ignore_resources_limitation inst_fetch_throughput "
     "kernel_launch_latency l2_rop_latency local_mem_map lrc_enabled lrc_max_entries lrc_max_merged mem_addr_mapping "
     "mem_addr_test mem_address_mask mem_unit_ports memlatency_stat memory_partition_indexing occupancy_sm_number "
     "opndcoll_model perf_sim_memcpy perfect_inst_const_cache perfect_mem pipeline_widths reg_bank_use_warp_id "
     "reg_file_port_throughput registers_per_block runtime_pending_launch_count_limit runtime_stat "
     "runtime_sync_depth_limit scheduler shader_core_pipeline shader_cta shader_registers simd_model "
     "simple_dram_clock_multiplier simple_dram_model simt_core_sim_order smem_latency stack_size_limit "
     "sub_core_model tensor_core_avail tex_cache:l1 trywait_max_retries trywait_retry_cycles unified_l1d_size "
     "warp_issue_shader warpdistro_shader"},
    {"-icnt_", "arbiter_algo flit_size grant_cycles in_buffer_limit out_buffer_limit subnets verbose"},
    {"-power_", "per_cycle_dump simulation_enabled simulation_mode trace_enabled trace_zlevel"},
    {"-ptx_opcode_",
     "initiation_dp initiation_fp initiation_int initiation_sfu initiation_tensor latency_dp latency_fp latency_int "
     "latency_sfu latency_tesnor"},
    {"-specialized_unit_", "1 2 3 4 5 6 7 8"},
    {"-trace_opcode_latency_initiation_",
     "dp int sfu sp spec_op_1 spec_op_2 spec_op_3 spec_op_4 spec_op_5 spec_op_6 spec_op_7 spec_op_8 tensor"},
    {"-",
     "SST_mode accelwattch_xml_file aggregate_power_stats cdp_latency chiplet_mem_stride chiplet_partition_stride "
     "config dvfs_enabled enable_ptx_file_line_stats hw_perf_bench_name hw_perf_file_name "
     "inter_chiplet_queue_latency inter_chiplet_queue_size inter_config_file keep l2_ideal liveness_message_freq "
     "n_regfile_gating_group network_mode ptx_line_stats_filename resume_CTA resume_kernel resume_option "
     "save_embedded_ptx steady_power_levels_enabled steady_state_definition trace trace_components trace_enabled "
     "trace_sampling_core trace_sampling_memory_partition visualizer_enabled visualizer_outputfile visualizer_zlevel "
     "warpglass_json warpglass_threads"},
};

}  // namespace

const std::vector<std::string>& known_option_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (const auto& [stem, endings] : kNameFamilies) {
      for (const std::string_view ending : split(endings, ' ')) all.push_back(std::string(stem).append(ending));
    }
    return all;
  }();
  return names;
}

}  // namespace warpglass::accelsim
