# The launchers, their settings, and the command that starts a job under each.
# A launcher with settings is written as "pmix+tree+hash".
# shellcheck disable=SC2154 # "measure" sets the shape

# shellcheck disable=SC2034 # for "run"
readonly all_launchers=none,wireup,pmix,pmi2,hydra,mpirun4,mpirun5,floor,members,known,plain
# With fewer nodes than this, pmix's tree fence waits for no other node.
readonly tree_width=8

declare -rA variable_of=(
	[tree]=SLURM_PMIX_FENCE=tree
	[ring]=SLURM_PMIX_FENCE=ring
	[early]=SLURM_PMIX_DIRECT_CONN_EARLY=true
	[indirect]=SLURM_PMIX_DIRECT_CONN=false
	[samearch]=SLURM_PMIX_SAMEARCH=true
	[hash]=PMIX_MCA_gds=hash
	[ds12]='PMIX_MCA_gds=ds12,hash'
	[nozip]=PMIX_MCA_pcompress_base_limit=4000000000
	[nodup]=SLURM_PMI_KVS_NO_DUP_KEYS=1
	[wide]=SLURM_PMI2_TREE_WIDTH=128
	[direct]=OMPI_MCA_routed=direct
	[binomial]=OMPI_MCA_routed=binomial
	[radix8]=PRTE_MCA_rml_base_radix=8
)

declare -rA connects_under=([wireup]=libwireup [known]=known [floor]=published)

# What --settings all tries. Hydra's "5" is MPICH 5's rather than MPICH 4's,
# "own" gives the ranks Open MPI 5's libpmix, and "one" is one server for all.
declare -rA all_settings_of=(
	[pmix]=$(echo pmix+{tree,ring}{,+nozip} pmix+tree+{hash,ds12,early,indirect,samearch})
	[pmi2]=$(echo pmi2{,+nodup,+wide})
	[hydra]=$(echo hydra{,+5})
	[mpirun4]=$(echo mpirun4{,+nozip,+hash,+ds12,+direct,+binomial})
	[mpirun5]=$(echo mpirun5 mpirun5+own{,+nozip,+hash,+radix8})
	[floor]=$(echo floor{,+one}{,+hash})
)

# best_settings LAUNCHER JOB: those that won with --settings all; two where
# that depends on the shape.
best_settings() {
	local fence=tree
	((${#counts[@]} == 1 || ${#counts[@]} >= tree_width)) || fence=ring
	case $1:$2 in
	pmix:true) echo pmix ;;
	pmix:*round*) echo pmix+{$fence,ring}+nozip ;;
	pmix:*job) echo pmix+$fence{,+hash} ;;
	pmix:*openmpi4) echo pmix+$fence ;;
	pmix:*) echo pmix+$fence+hash ;;
	pmi2:*) echo pmi2+wide ;;
	hydra:*) echo hydra+5 ;;
	mpirun4:*round*) echo mpirun4+direct+nozip ;;
	mpirun4:*) echo mpirun4+direct+hash ;;
	mpirun5:*) echo mpirun5+own+nozip ;;
	floor:*pmi[12]*) echo floor ;;
	floor:*barrier*) echo floor+hash ;;
	floor:*job) echo floor{,+hash} ;;
	*) echo "$1" ;;
	esac
}

# settings_for LAUNCHER JOB
settings_for() {
	if [[ $1 == floor && $2 =~ near|all ]]; then
		echo floor+one
	elif [[ $settings == all ]]; then
		echo "${all_settings_of[$1]-$1}"
	elif [[ $settings == best ]]; then
		best_settings "$@"
	else
		echo "$1"
	fi
}

mpi_of() {
	case $1 in
	hydra+5) echo mpich5 ;;
	hydra) echo mpich4 ;;
	mpirun[45]*) echo "openmpi${1:6:1}" ;;
	esac
}

launcher_is_present() {
	case ${1%%+*} in
	pmix | pmi2) [[ $slurm_plugins == *"${1%%+*}"* ]] ;;
	hydra | mpirun?) mpi_is_present "$(mpi_of "$1")" ;;
	esac
}

# libpmix's settings go into a file too, which is how they reach slurmstepd.
add_settings() {
	local setting variable
	: >.pmix/mca-params.conf
	for setting in ${1//+/ }; do
		variable=${variable_of[$setting]-}
		[[ ! $variable ]] || command+=("$variable")
		[[ $variable != PMIX_MCA_* ]] || echo "${variable#PMIX_MCA_}" >>.pmix/mca-params.conf
	done
}

add_srun() {
	if [[ $shape == *-* ]]; then
		command+=(SLURM_HOSTFILE=hostfile srun --distribution arbitrary)
	else
		command+=(srun --ntasks-per-node "${counts[0]}")
	fi
	command+=(--mpi "$1" --nodes ${#counts[@]} --ntasks "$size")
}

# Ranks are bound to no CPU under any launcher.
add_launcher() {
	local IFS=,
	case $1 in
	hydra*) command+=("$(mpi_launcher "$(mpi_of "$1")")" -hosts "${slots[*]}" -n "$size") ;;
	mpirun*) command+=("$(mpi_launcher "$(mpi_of "$1")")" --host "${slots[*]}" -n "$size" --bind-to none) ;;
	floor+one*) command+=("$programs/floor" "$size") ;;
	floor*) command+=("$programs/floor" "${counts[*]}") ;;
	known | members) add_srun wireup ;;
	*) add_srun "${1%%+*}" ;;
	esac
}

# A parent of one rank spawns the job. "plain" is an srun of it in that place.
add_spawn() {
	local IFS=,
	if [[ $1 == plain ]]; then
		command+=("$programs/spawns" plain env)
		add_srun wireup
		command+=("$programs/spawns" child)
	else
		command+=(srun --mpi wireup --nodes 1 --ntasks 1 "$programs/spawns" parent "${slots[*]}")
	fi
}

# Under wireup the lines are also labelled, and written to a file for each rank.
# Sent on to srun instead, they would go at the pace of Slurm's own forwarding.
add_forwarding() {
	if [[ $1 == wireup ]]; then
		command+=(WIREUP_FORWARD=1 "$programs/forwards" tail env)
		add_srun wireup
		command+=(--output forwarded.%t)
	else
		command+=("$programs/forwards" launcher env)
		add_launcher "$1"
	fi
	command+=("$programs/forwards" rank)
}

# make_command LAUNCHER PROGRAM [ARGUMENT]...: sets $command, for env.
make_command() {
	command=()
	add_settings "$1"
	[[ $2 != mpi ]] || mapfile -t -O ${#command[@]} command < <(mpi_environment "$3")
	if [[ $2 == spawns ]]; then
		add_spawn "$1"
		return
	elif [[ $2 == forwards ]]; then
		add_forwarding "$1"
		return
	fi
	add_launcher "$1"
	[[ $1 != *+own* ]] || command+=(env LD_LIBRARY_PATH="$(mpi_prefix openmpi5)/lib")
	# Debian 12's libfabric takes each rank a third of a second to load.
	[[ $2 != connects ]] || command+=(env LD_LIBRARY_PATH="$WIREUP_CACHE/libfabric2/lib")
	case $2 in
	true) command+=(/bin/true) ;;
	mpi) command+=("$programs/first_barrier.$3") ;;
	connects) command+=("$programs/$2" "$3" "${connects_under[${1%%+*}]}") ;;
	exchange_pmi) command+=("$programs/$2" "$([[ $1 == floor* ]] && echo pmi1 || echo "$3")" "${@:4}") ;;
	exchange_pmix) command+=("$programs/$2" "$3" "$([[ $1 == members ]] && echo members || echo "$4")" "${@:5}") ;;
	*) command+=("$programs/$2" "${@:3}") ;;
	esac
}
