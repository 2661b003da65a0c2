# rpmbuild -tb wireup-VERSION.tar.gz --define "slurm_source DIR"
# DIR is the source tree of the installed slurm-devel.

%global slurm_version %(sed -n 's/^[[:space:]]*Version:[[:space:]]*\\([0-9.]*\\).*/\\1/p' %{?slurm_source}/META 2>/dev/null | grep . || echo 0)

Name:           wireup
Version:        0.1.0
# With Slurm's release in it, a rebuilt package is an upgrade.
Release:        1.slurm%{slurm_version}%{?dist}
Summary:        Slurm MPI plugin that starts every MPI library
# The project has named no licence. The plugin uses Slurm's GPL headers.
License:        LicenseRef-Not-Specified
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc gcc-gfortran make slurm-devel uthash-devel
BuildRequires:  pkgconfig(hwloc) pkgconfig(json-c) pkgconfig(libelf)
BuildRequires:  pkgconfig(libfabric) >= 1.17 pkgconfig(libseccomp)
BuildRequires:  pkgconfig(libsodium) pkgconfig(pmix) >= 4.2
# Slurm loads no plugin that was built for another micro release.
Requires:       slurm = %{slurm_version}
Requires:       libwireup%{?_isa} = %{version}-%{release}

%description
With "srun --mpi=wireup", each rank is offered PMIx, PMI-1 and PMI-2 at once, so
Open MPI, MPICH, MVAPICH and Intel MPI all start alike. When a rank fails, wireup
ends the step and says which. Install it on the controller, the login hosts and
the nodes.

%package -n libwireup
Summary:        Library that connects the ranks of a job step through libfabric
# It is loaded only when it is needed, so rpm does not see it.
Requires:       libfabric%{?_isa} >= 1.17

%description -n libwireup
libwireup is a PMIx client that turns the ranks of a Slurm step into connected
libfabric endpoints.

%package -n libwireup-devel
Summary:        Header and man pages of libwireup
Requires:       libwireup%{?_isa} = %{version}-%{release}

%description -n libwireup-devel
The header, the pkg-config file and the man pages of libwireup.

%package gaspi
Summary:        GASPI library for Slurm steps

%description gaspi
GASPI is a standard for one-sided communication with notifications. With this
library, a program written for GPI-2 runs under "srun --mpi=wireup".

%package gaspi-devel
Summary:        Headers, Fortran modules and launcher of the GASPI library
Requires:       %{name}-gaspi%{?_isa} = %{version}-%{release}

%description gaspi-devel
The headers, the Fortran modules, the pkg-config file and gaspi_run.

%prep
%setup -q

%build
%configure --docdir=%{_docdir}/%{name} \
	--with-slurm-source=%{?slurm_source} --with-slurm-plugin-dir=%{_libdir}/slurm
%make_build

%install
%make_install
find %{buildroot} -name '*.la' -delete
# These are for installations from source.
cd %{buildroot}
rm -r .%{_prefix}/lib/systemd .%{_libexecdir}/wireup/wireup-guard .%{_bindir}/wireup-rebuild \
	.%{_datadir}/wireup/configure-arguments .%{_datadir}/wireup/source.tar.gz
rm -f .%{_mandir}/man8/wireup-rebuild.8
# dnf would otherwise offer to remove wireup, to make way for a newer Slurm.
mkdir -p .%{_sysconfdir}/dnf/protected.d
echo wireup >.%{_sysconfdir}/dnf/protected.d/wireup.conf

%files
%{_bindir}/wireup*
%{_libdir}/slurm/mpi_wireup.so
%{_libexecdir}/wireup
%{_datadir}/wireup
%{_docdir}/%{name}
%{_mandir}/man[15]/wireup*
%config(noreplace) %{_sysconfdir}/dnf/protected.d/wireup.conf

%files -n libwireup
%{_libdir}/libwireup.so.*

%files -n libwireup-devel
%{_includedir}/wireup.h
%{_libdir}/libwireup.so
%{_libdir}/pkgconfig/wireup.pc
%{_mandir}/man3/*

%files gaspi
%{_libdir}/libGPI2.so.*

%files gaspi-devel
%{_bindir}/gaspi_run
%{_includedir}/*GASPI*.h
%{_includedir}/gaspi.f90
%{_libdir}/GPI2
%{_libdir}/libGPI2.so
%{_libdir}/pkgconfig/GPI2.pc
%{_mandir}/man1/gaspi_run.1*
%{_mandir}/man7/wireup-gaspi.7*
