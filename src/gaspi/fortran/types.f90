! GASPI for Fortran. A module file suits only the compiler that made it, so
! compile this file with any other. It has no code: link with -lGPI2 alone.

! The kinds and constants of GASPI_types.h.
module gaspi_types
  use, intrinsic :: iso_c_binding
  implicit none

  integer, parameter :: gaspi_char = c_char, gaspi_short = c_short, &
    gaspi_int = c_int, gaspi_long = c_long, gaspi_float = c_float, &
    gaspi_double = c_double
  integer, parameter :: gaspi_group_t = c_signed_char, &
    gaspi_queue_id_t = c_signed_char, gaspi_segment_id_t = c_signed_char
  integer, parameter :: gaspi_rank_t = c_short
  integer, parameter :: gaspi_return_t = c_int, gaspi_timeout_t = c_int, &
    gaspi_number_t = c_int, gaspi_notification_t = c_int, &
    gaspi_notification_id_t = c_int, gaspi_statistic_counter_t = c_int, &
    gaspi_memory_description_t = c_int
  integer, parameter :: gaspi_size_t = c_long, gaspi_offset_t = c_long, &
    gaspi_alloc_t = c_long, gaspi_atomic_value_t = c_long, &
    gaspi_time_t = c_long, gaspi_cycles_t = c_long

  integer(gaspi_timeout_t), parameter :: GASPI_TEST = 0, GASPI_BLOCK = -1
  integer(gaspi_group_t), parameter :: GASPI_GROUP_ALL = 0
  integer(gaspi_alloc_t), parameter :: GASPI_MEM_UNINITIALIZED = 0, &
    GASPI_MEM_INITIALIZED = 1, GASPI_MEM_GPU = 2, GASPI_ALLOC_DEFAULT = 0

  integer(gaspi_return_t), parameter :: GASPI_ERROR = -1, GASPI_SUCCESS = 0, &
    GASPI_TIMEOUT = 1, GASPI_QUEUE_FULL = 23
  enum, bind(c)
    enumerator :: GASPI_ERR_EMFILE = 2, GASPI_ERR_ENV, GASPI_ERR_SN_PORT, &
      GASPI_ERR_CONFIG, GASPI_ERR_NOINIT, GASPI_ERR_INITED, GASPI_ERR_NULLPTR, &
      GASPI_ERR_INV_SEGSIZE, GASPI_ERR_INV_SEG, GASPI_ERR_INV_GROUP, &
      GASPI_ERR_INV_RANK, GASPI_ERR_INV_QUEUE, GASPI_ERR_INV_LOC_OFF, &
      GASPI_ERR_INV_REM_OFF, GASPI_ERR_INV_COMMSIZE, GASPI_ERR_INV_NOTIF_VAL, &
      GASPI_ERR_INV_NOTIF_ID, GASPI_ERR_INV_NUM, GASPI_ERR_INV_SIZE, &
      GASPI_ERR_MANY_SEG, GASPI_ERR_MANY_GRP
    enumerator :: GASPI_ERR_UNALIGN_OFF = 24, GASPI_ERR_ACTIVE_COLL, &
      GASPI_ERR_DEVICE, GASPI_ERR_SN, GASPI_ERR_MEMALLOC
  end enum

  enum, bind(c)
    enumerator :: GASPI_STATE_HEALTHY = 0, GASPI_STATE_CORRUPT
    enumerator :: GASPI_TYPE_INT = 0, GASPI_TYPE_UINT, GASPI_TYPE_FLOAT, &
      GASPI_TYPE_DOUBLE, GASPI_TYPE_LONG, GASPI_TYPE_ULONG
    enumerator :: GASPI_OP_MIN = 0, GASPI_OP_MAX, GASPI_OP_SUM
    enumerator :: GASPI_STATISTIC_ARGUMENT_NONE = 0, &
      GASPI_STATISTIC_ARGUMENT_RANK
    enumerator :: GASPI_IB = 0, GASPI_ROCE, GASPI_ETHERNET, GASPI_GEMINI, &
      GASPI_ARIES, GASPI_OFI
    enumerator :: GASPI_TOPOLOGY_NONE = 0, GASPI_TOPOLOGY_STATIC, &
      GASPI_TOPOLOGY_DYNAMIC
  end enum

  type, bind(c) :: gaspi_ib_dev_params_t
    integer(c_int) :: netdev_id, mtu, port_check
  end type

  type, bind(c) :: gaspi_tcp_dev_params_t
    integer(c_int) :: tcp_port
  end type

  type, bind(c) :: gaspi_ofi_dev_params_t
    integer(c_int) :: use_shm, provider_info, progress_auto
  end type

  type, bind(c) :: gaspi_dev_config_t
    integer(c_int) :: network
    type(gaspi_ib_dev_params_t) :: params_ib
    type(gaspi_tcp_dev_params_t) :: params_tcp
    type(gaspi_ofi_dev_params_t) :: params_ofi
  end type

  type, bind(c) :: gaspi_config_t
    integer(c_int) :: logger, sn_port, net_info, user_net, sn_persistent
    integer(c_long) :: sn_timeout
    type(gaspi_dev_config_t) :: dev_config
    integer(c_int) :: network, queue_size_max, queue_num, group_max, segment_max
    integer(c_long) :: transfer_size_max
    integer(c_int) :: notification_num, passive_queue_size_max, &
      passive_transfer_size_max
    integer(c_long) :: allreduce_buf_size
    integer(c_int) :: allreduce_elem_max, rw_list_elem_max, build_infrastructure
    type(c_ptr) :: user_defined
  end type
end module
