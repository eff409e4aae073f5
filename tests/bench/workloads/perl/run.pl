# SPDX-License-Identifier: GPL-2.0
# run.pl TREE train|ref: work that needs only the modules in Perl's source tree.
my ($tree, $input) = @ARGV;
@INC = map { "$tree/$_" } qw(lib dist/PathTools dist/if ext/re), map { "$_/lib" } qw(dist/Carp dist/Exporter
	dist/PathTools dist/constant dist/ExtUtils-ParseXS cpan/Pod-Simple cpan/Pod-Escapes cpan/Text-Tabs);
# The module that describes the installation is not built, and this work does without it.
$INC{'Config.pm'} = 1;
if ($input eq 'train') {
	require ExtUtils::ParseXS;
	for my $file (qw(cpan/Scalar-List-Utils/ListUtil.xs dist/IO/IO.xs dist/threads/threads.xs) x 12) {
		ExtUtils::ParseXS->new->process_file(filename => "$tree/$file", typemap => "$tree/lib/ExtUtils/typemap",
			prototypes => 0, linenumbers => 0);
	}
} else {
	require Pod::Simple::Text;
	Pod::Simple::Text->filter("$tree/pod/perl$_.pod") for qw(func op re);
}
