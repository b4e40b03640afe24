// Package copies gives each squad a private copy of its repository, and keeps what the squad leaves there as a change.
//
// A Store's folder holds:
//
//	mirrors/NAME/          a bare repository for each checkout: hard links to its objects, and the changes' refs
//	jobs/JOB/work/NAME/    a job's copy, which reads the mirror's objects. verify/NAME is its copy for verify.
//	jobs/JOB/work.own/     what Veglia knows of that copy: its state, a manifest, and a git folder with an index
//	changes/ID             the record of a change
//	changes/ID.left/       what was too large for that change, or could not be part of it
//	unkept/JOB-TIME/       a whole copy whose work could not be kept as a change. Only the owner removes it.
//
// A run may have written anything in its copy, .git included. So this package reads a copy only through an os.Root,
// parses its refs and its index itself, and starts git on copies of the files that it needs. Git writes in a copy only
// after everything that the manifest does not vouch for has been removed.
package copies
