
    ! The text ends with c_null_char, and is printed as it is.
    subroutine gaspi_printf(fmt) bind(c, name="gaspi_fortran_printf")
      import
      character(kind=c_char) :: fmt(*)
    end subroutine

    subroutine gaspi_printf_to(rank, fmt) bind(c, name="gaspi_fortran_printf_to")
      import
      integer(gaspi_rank_t), value :: rank
      character(kind=c_char) :: fmt(*)
    end subroutine

    ! No bind(c) function can return a string, so this is a plain external one.
    function gaspi_error_str(error_code)
      import
      integer(gaspi_return_t) :: error_code
      character(len=80) :: gaspi_error_str
    end function
