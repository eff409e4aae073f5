# SPDX-License-Identifier: GPL-2.0
# Lays out lines of "COMPILER WORKLOAD VARIANT MEDIAN LOW HIGH" as a table of speed-ups, with
# half their range, their geometric mean, and its gain as a share of instrumented PGO's.

!($2 in column) { column[$2]; workloads[++nr_workloads] = $2 }
!(($1, $3) in logs) { compilers[++nr_rows] = $1; variants[nr_rows] = $3 }
{
	cell[$1, $3, $2] = sprintf("%.3f ~%.3f", $4, ($6 - $5) / 2)
	logs[$1, $3] += log($4)
}

END {
	printf "%-21s", ""
	for (w = 1; w <= nr_workloads; w++)
		printf " %-13s", workloads[w]
	print " mean  share"
	for (r = 1; r <= nr_rows; r++) {
		printf "%-8s %-12s", compilers[r], variants[r]
		for (w = 1; w <= nr_workloads; w++)
			printf " %-13s", cell[compilers[r], variants[r], workloads[w]]
		mean = exp(logs[compilers[r], variants[r]] / nr_workloads)
		best = exp(logs[compilers[r], "instrumented"] / nr_workloads)
		printf " %.3f %s\n", mean, (best > 1 ? sprintf("%4.0f%%", 100 * (mean - 1) / (best - 1)) : "")
	}
}
