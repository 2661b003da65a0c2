# Draws plot.svg from plot.tsv: a line for each row, and a mark for each shape.
set datafile separator tab
stats 'plot.tsv' using 1 nooutput
height = 140 + 24 * int(STATS_max)
shapes = system("cut -f 3 plot.tsv | sort -uV | tr '\\n' ' '")
array colours[7] = ['#000000', '#56b4e9', '#009e73', '#e69f00', '#0072b2', '#d55e00', '#cc79a7']
array marks[7] = [6, 4, 7, 9, 5, 11, 13]
style(i) = (i - 1) % |marks| + 1

set terminal svg size 820, height font 'sans,13' background 'white' noenhanced
set output 'plot.svg'
set title 'Measured ratio over target ratio: left of the line beats the target'
set key outside right top title 'nodes x ranks'
set logscale x 2
set xrange [1 / 9. : 9]
set xtics ('≤ 1/8' 1 / 8., '1/4' .25, '1/2' .5, '1' 1, '2' 2, '4' 4, '≥ 8' 8) nomirror
set yrange [STATS_max + .7 : .3]
set ytics scale 0
set grid ytics linetype 1 linecolor '#e4e4e4'
set arrow from 1, graph 0 to 1, graph 1 nohead linewidth 1.5
clamp(x) = x < .125 ? .125 : x > 8 ? 8 : x

plot 'plot.tsv' using (1):1:ytic(2) with dots notitle, \
	for [i = 1:words(shapes)] 'plot.tsv' using (strcol(3) eq word(shapes, i) ? clamp($4) : NaN):1 \
	with points pointtype marks[style(i)] pointsize .8 linecolor rgb colours[style(i)] title word(shapes, i)
