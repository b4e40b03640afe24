package command

import (
	"path"
)

// reader is a program that changes nothing, as long as it has only the listed options.
type reader struct {
	options options
	// opens says that it reads the files that its operands name. Otherwise the operands are text, or names of files
	// whose content it does not show.
	opens bool
	// looks says that it lists or looks up the paths that its operands name.
	looks bool
	// filters are the options with which it passes on whole lines of its input, and nothing else.
	filters options
	// refine, if set, adjusts the effect that the fields above give.
	refine func(Call, arguments, *Effect)
}

var (
	printsText  = reader{options: "*"}
	printsFacts = reader{options: "*", looks: true}
	printsFiles = reader{options: "*", opens: true}
	endOfFile   = reader{
		options: "* -# -n= -c= -s= --lines= --bytes= --pid=", opens: true, filters: "-# -n --lines",
	}
	pager    = reader{options: "-N -R -S -F -X", opens: true, refine: refinePager}
	checksum = reader{options: "-a= -b -t -z -q -r --binary --text --tag --zero --algorithm=", opens: true}
)

var readers = map[string]reader{
	":": printsText, "true": printsText, "false": printsText, "sleep": printsText, "wait": {},
	"whoami": printsText, "id": printsText, "groups": printsText, "uname": printsText, "arch": printsText,
	"uptime": printsText, "free": printsText, "locale": printsText, "getconf": printsText, "tty": printsText,
	"yes": printsText, "vm_stat": printsText, "sw_vers": printsText, "lsb_release": printsText, "lscpu": printsText,
	"cal": printsText, "expr": printsText, "numfmt": printsText,
	"which": printsText, "whereis": printsText, "type": printsText, "pgrep": printsText,
	"stat": printsFacts, "readlink": printsFacts, "realpath": printsFacts, "df": printsFacts,

	"cat":  {options: "*", opens: true, refine: refineCat},
	"head": endOfFile, "tail": endOfFile,
	"tac": printsFiles, "rev": printsFiles, "fold": printsFiles, "fmt": printsFiles, "expand": printsFiles,
	"unexpand": printsFiles, "column": printsFiles, "comm": printsFiles, "join": printsFiles, "cmp": printsFiles,
	"od": printsFiles, "cksum": checksum, "zcat": printsFiles, "tsort": printsFiles, "bc": printsFiles,
	"less": pager, "more": pager,
	"nl":     {options: "* -b= -n= -s= -w= -v= -i=", opens: true},
	"cut":    {options: "* -d= -f= -c= -b= --delimiter= --fields=", opens: true, refine: refineCut},
	"paste":  {options: "* -d= --delimiters=", opens: true},
	"md5sum": checksum, "md5": checksum, "shasum": checksum, "sha1sum": checksum, "sha256sum": checksum,
	"sha512sum": checksum, "b2sum": checksum,
	"hexdump": {options: "-C -b -c -d -o -v -x -n= -s= -e=", opens: true},
	"strings": {options: "-a -f -# -n= -t= -e=", opens: true},
	"base64":  {options: "-d -D -w= --decode --wrap=", opens: true},
	"file":    {options: "-b -i -I -L -h -k --brief --mime --mime-type --mime-encoding --dereference", opens: true},
	"xxd":     {options: "-a -b -c= -g= -i -l= -p -r -s= -u", refine: refineXxd},
	"uniq": {
		options: "-c -d -D -i -u -z -f= -s= -w= --count --repeated --unique --ignore-case",
		filters: "-d -i -u", refine: refineInputOutput,
	},
	"sort": {
		options: `-b -c -C -d -f -g -h -i -M -m -n -R -r -s -u -V -z -k= -t= -S= -o> --output> --key= --reverse --unique
			--numeric-sort --human-numeric-sort --general-numeric-sort --version-sort --ignore-case --stable --check?
			--field-separator= --zero-terminated --sort= --parallel=`,
		opens: true, filters: "-f -h -n -r -s -u -V -z -k -t --reverse --unique --version-sort",
	},
	"wc": {
		options: "-c -l -m -w -L --bytes --lines --chars --words --max-line-length --total=",
		looks:   true, refine: refineWc,
	},
	"du": {options: `-0 -a -b -c -h -H -k -L -m -s -S -x -A -d= -B= -t= --all --apparent-size --bytes --total --si
		--inodes --human-readable --summarize --one-file-system --max-depth= --exclude= --threshold= --block-size=
		--time?`, looks: true},
	"diff": {
		options: `-0 -a -b -B -c -d -E -i -N -p -q -r -s -t -T -u -w -y -Z -# -C= -U= -W= -I= -x= -X< --unified?
			--context? --brief --recursive --new-file --color? --side-by-side --suppress-common-lines
			--ignore-all-space --ignore-case --text --ignore-space-change --ignore-blank-lines --strip-trailing-cr
			--exclude= --label= --width= --minimal --report-identical-files --from-file= --to-file=`,
		refine: refineDiff,
	},
	"tree": {options: `-a -A -C -d -D -f -F -g -h -i -J -l -n -N -p -Q -r -s -t -u -U -v -x -L= -I= -P= -o> --dirsfirst
		--noreport --prune --du --gitignore --matchdirs --charset= --filelimit= --sort=`,
		looks: true, refine: refineTree},
	"fd": {options: `-0 -a -F -g -H -i -I -l -L -p -s -u -d= -e= -E= -t= -S= --hidden --no-ignore --glob --full-path
		--type= --extension= --exclude= --max-depth= --max-results= --color= --changed-within= --absolute-path`,
		looks: true},
	"date": {
		options: "-u -R -j -I? -d= -r= -v= --utc --date= --reference= --iso-8601? --rfc-3339= --rfc-email -f< --file<",
		refine:  refineDate,
	},
	"unzip":    {options: "-l -t -q -Z -1 -d>", refine: refineUnzip},
	"shuf":     {options: "-r -z -n= -i= -o> --head-count=", opens: true, filters: "-n -z --head-count"},
	"iconv":    {options: "-c -l -f= -t= -o> --from-code= --to-code=", opens: true},
	"gofmt":    {options: "-d -e -l -s -w", opens: true, refine: refineGofmt},
	"lsof":     {options: "-a -n -P -t -i? -s? -p= -c= -u="},
	"ss":       {options: "-4 -6 -a -H -l -n -p -s -t -u -x"},
	"top":      {options: "-b -c -n= -l= -o= -p= -u="},
	"netstat":  {options: "-a -l -n -p -r -t -u"},
	"umask":    {options: "-S", refine: withoutOperands},
	"ulimit":   {options: "-a -c -H -n -s -S -u -v", refine: withoutOperands},
	"hostname": {options: "-f -s -i -I -d", refine: withoutOperands},

	"ls":       {options: "*", looks: true, refine: refineLs},
	"echo":     {options: "*", refine: refineEcho},
	"printf":   {options: "*", refine: refinePrintf},
	"basename": {options: "*", refine: printsOf(path.Base)},
	"dirname":  {options: "*", refine: printsOf(path.Dir)},
	"tr":       {options: "*", refine: refineTr},
	"nproc":    {options: "*", refine: printsNumber},
	"seq":      {options: "*", refine: printsNumber},
	"test":     {options: "*", looks: true, refine: refineTest},
	"[":        {options: "*", looks: true, refine: refineTest},
	"ps":       {options: "* -o= -O= -p= -u= -U= -C= -g= -G= -t= --sort= --format= --pid= --ppid=", refine: refinePs},
	"printenv": {options: "*", refine: refinePrintenv},
}

func (r reader) describe(call Call) Effect {
	a := r.options.parse(call.args())
	effect := a.effect(r.options)
	if r.opens {
		effect.use(Read, a.operands...)
		effect.Unsure = a.mayHideOption
	}
	if r.looks {
		effect.Names = orWorkingFolder(a.operands)
	}
	if r.filters != "" && len(a.operands) == 0 && a.hasOnly(r.filters) {
		effect.Output = call.Input.someLines()
	}
	if r.refine != nil {
		r.refine(call, a, &effect)
	}
	return effect
}
