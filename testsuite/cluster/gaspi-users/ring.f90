! Passes each kind of argument that the modules have.
program ring
  use gaspi
  use gaspi_ext
  implicit none

  ! C knows it as 200.
  integer(gaspi_segment_id_t), parameter :: segment = -56
  integer(gaspi_queue_id_t), parameter :: queue = 0
  integer(gaspi_rank_t) :: rank, ranks, right

  call configure
  call check(gaspi_proc_init(GASPI_BLOCK))
  call check(gaspi_proc_rank(rank))
  call check(gaspi_proc_num(ranks))
  right = int(modulo(rank + 1, int(ranks)), gaspi_rank_t)
  call pass_on
  call ask
  call gaspi_printf("100%s passed" // c_new_line // c_null_char)
  call check(gaspi_proc_term(timeout_ms=GASPI_BLOCK))

contains

  subroutine check(result)
    integer(gaspi_return_t) :: result
    if (result /= GASPI_SUCCESS) error stop trim(gaspi_error_str(result))
  end subroutine

  subroutine configure
    type(gaspi_config_t) :: config
    call check(gaspi_config_get(config))
    config%segment_max = 255
    config%notification_num = 77
    config%rw_list_elem_max = 33
    call check(gaspi_config_set(config))
  end subroutine

  subroutine pass_on
    integer(c_long), pointer :: words(:)
    integer(c_long), target :: total
    integer(gaspi_notification_id_t) :: id
    integer(gaspi_notification_t) :: value
    type(c_ptr) :: memory

    call check(gaspi_segment_create(segment, 16_gaspi_size_t, GASPI_GROUP_ALL, GASPI_BLOCK, GASPI_MEM_INITIALIZED))
    call check(gaspi_segment_ptr(segment, memory))
    call c_f_pointer(memory, words, [2])
    words(1) = 100 + right
    if (gaspi_notify_waitsome(segment, 0, 5, id, 10) /= GASPI_TIMEOUT) error stop "no timeout"
    call check(gaspi_write_notify(segment, 0_gaspi_offset_t, right, segment, 8_gaspi_offset_t, 8_gaspi_size_t, &
      5, 9, queue, GASPI_BLOCK))
    call check(gaspi_notify_waitsome(segment, 0, 6, id, GASPI_BLOCK))
    call check(gaspi_notify_reset(segment, id, value))
    if (id /= 5 .or. value /= 9 .or. words(2) /= 100 + rank) error stop "wrong data"
    call check(gaspi_wait(queue, GASPI_BLOCK))
    call check(gaspi_allreduce(c_loc(words(2)), c_loc(total), 1, GASPI_OP_MAX, GASPI_TYPE_LONG, GASPI_GROUP_ALL, GASPI_BLOCK))
    if (total /= 99 + ranks) error stop "wrong maximum"
  end subroutine

  subroutine ask
    integer(c_int), target :: states(ranks)
    integer(gaspi_number_t) :: notifications, entries
    integer(gaspi_queue_id_t) :: another
    integer(gaspi_time_t) :: time

    call check(gaspi_notification_num(notifications))
    call check(gaspi_rw_list_elem_max(entries))
    if (notifications /= 77 .or. entries /= 33) error stop "wrong configuration"
    states = -1
    call check(gaspi_state_vec_get(c_loc(states)))
    if (any(states /= GASPI_STATE_HEALTHY)) error stop "wrong states"
    call check(gaspi_proc_ping(right, GASPI_BLOCK))
    another = queue
    call check(gaspi_queue_create(another, GASPI_BLOCK))
    if (another == queue) error stop "no new queue"
    call check(gaspi_time_get(time))
    if (time < 10 .or. time > 600000) error stop "wrong time"
    if (gaspi_error_str(GASPI_ERR_INV_QUEUE) /= "no such queue") error stop "wrong text"
  end subroutine
end program
