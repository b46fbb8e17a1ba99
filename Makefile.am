AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -isystem generated -DNCURSES_WIDECHAR=1 \
	$(filter-out -D_XOPEN_SOURCE%,$(NCURSES_CFLAGS)) $(LIBPROC_CFLAGS) $(INIH_CFLAGS) \
	$(JANSSON_CFLAGS) $(LIBBPF_CFLAGS) $(LIBDW_CFLAGS)
AM_CFLAGS = -std=gnu11 $(WARNINGS) $(HARDENING_CFLAGS)
AM_LDFLAGS = $(HARDENING_LDFLAGS)
LIBRARIES_USED = $(NCURSES_LIBS) $(LIBPROC_LIBS) $(INIH_LIBS) $(JANSSON_LIBS) $(LIBBPF_LIBS) \
	$(LIBDW_LIBS)

bin_PROGRAMS = pmutop
pmutop_LDADD = libpmutop.a $(LIBRARIES_USED)
pmutop_SOURCES = src/app/main.c

noinst_LIBRARIES = libpmutop.a
nodist_libpmutop_a_SOURCES = generated/builtin.c
libpmutop_a_SOURCES = \
	src/base/alloc.c \
	src/base/diag.c \
	src/base/formula.c \
	src/base/formula_parse.c \
	src/base/ini.c \
	src/base/map.c \
	src/base/memfile.c \
	src/base/missing.c \
	src/base/save.c \
	src/base/suggest.c \
	src/base/sysfile.c \
	src/base/text.c \
	src/base/units.c \
	src/pmu/access.c \
	src/pmu/cpu_file.c \
	src/pmu/cpu_files.c \
	src/pmu/event.c \
	src/pmu/event_list.c \
	src/pmu/generic.c \
	src/pmu/group.c \
	src/pmu/machine.c \
	src/pmu/sysfs.c \
	src/pmu/tracepoint.c \
	src/pmu/vendor.c \
	src/proc/cgroup_name.c \
	src/proc/command.c \
	src/proc/limits.c \
	src/proc/privilege.c \
	src/proc/procfs.c \
	src/proc/trace.c \
	src/proc/users.c \
	src/sets/catalog.c \
	src/sets/columns.c \
	src/sets/names.c \
	src/sets/pack.c \
	src/sets/plan.c \
	src/sets/rules.c \
	src/sets/set_events.c \
	src/sets/set_file.c \
	src/inspect/findings.c \
	src/inspect/inspector.c \
	src/collect/budget.c \
	src/collect/census.c \
	src/collect/collector.c \
	src/collect/counters.c \
	src/collect/hybrid.c \
	src/collect/launched.c \
	src/collect/lister.c \
	src/collect/task.c \
	src/model/baseline.c \
	src/model/history.c \
	src/model/settings.c \
	src/model/table.c \
	src/model/tally.c \
	src/model/tree.c \
	src/model/verdict.c \
	src/model/view.c \
	src/report/csv.c \
	src/report/findings.c \
	src/report/json.c \
	src/report/json_out.c \
	src/report/lines.c \
	src/report/prometheus.c \
	src/report/read_header.c \
	src/report/read_tick.c \
	src/report/report.c \
	src/report/text.c \
	src/ui/actions.c \
	src/ui/chart.c \
	src/ui/cursor.c \
	src/ui/dashboard.c \
	src/ui/detail.c \
	src/ui/footer.c \
	src/ui/header.c \
	src/ui/help.c \
	src/ui/judgement.c \
	src/ui/layout.c \
	src/ui/pane.c \
	src/ui/pen.c \
	src/ui/picker.c \
	src/ui/picture.c \
	src/ui/prompt.c \
	src/ui/rows.c \
	src/ui/terminal.c \
	src/ui/theme.c \
	src/app/choice.c \
	src/app/convert.c \
	src/app/doctor.c \
	src/app/host.c \
	src/app/inside.c \
	src/app/inspect.c \
	src/app/kernels.c \
	src/app/list.c \
	src/app/loop.c \
	src/app/monitor.c \
	src/app/notices.c \
	src/app/options.c \
	src/app/player.c \
	src/app/recorder.c \
	src/app/reel.c \
	src/app/replay.c \
	src/app/run.c \
	src/app/self_test.c \
	src/app/signals.c \
	src/app/stored.c

CLEANFILES = generated/builtin.c

# The folders are prerequisites too, so that a new file is picked up with no change here.
generated/builtin.c: $(srcdir)/scripts/embed-data $(wildcard $(srcdir)/data/* $(srcdir)/data/*/*.ini)
	$(AM_V_GEN)$(MKDIR_P) generated && sh $(srcdir)/scripts/embed-data $(srcdir) >$@.new && mv $@.new $@

BPF_INCLUDED = $(addprefix $(srcdir)/,include/pmutop/bpf/kernel.h include/pmutop/bpf/user.h \
	src/collect/bpf/layout.h \
	src/inspect/probes_layout.h)
COMPILE_BPF = $(MKDIR_P) generated && $(CLANG) -target bpf -mcpu=v3 -O2 -g -Wall -Werror \
	-I$(srcdir)/include $(BPF_INCLUDES) $(LIBBPF_CFLAGS) -c -o $@ $<
CLEANFILES += $(addprefix generated/,switch.bpf.o switch.skel.h probes.bpf.o probes.skel.h \
	system_calls.inc)

generated/switch.bpf.o: $(srcdir)/src/collect/bpf/switch.bpf.c $(BPF_INCLUDED)
	$(AM_V_CC)$(COMPILE_BPF)

generated/probes.bpf.o: $(srcdir)/src/inspect/probes.bpf.c $(BPF_INCLUDED)
	$(AM_V_CC)$(COMPILE_BPF)

# Linking drops the DWARF and keeps the BTF.
generated/%.skel.h: generated/%.bpf.o
	$(AM_V_GEN)$(BPFTOOL) gen object $@.o $< && \
		{ echo '// NOLINTBEGIN'; $(BPFTOOL) gen skeleton $@.o name $*_bpf; } >$@.new && \
		echo '// NOLINTEND' >>$@.new && mv $@.new $@ && rm $@.o

generated/system_calls.inc:
	$(AM_V_GEN)$(MKDIR_P) generated && echo '#include <sys/syscall.h>' | $(CC) -dM -E - | \
		sed -n 's/^#define SYS_\([a-z0-9_]*\) .*/[SYS_\1] = "\1",/p' | sort >$@.new && mv $@.new $@

src/collect/bpf/program.$(OBJEXT): generated/switch.skel.h
src/inspect/probes.$(OBJEXT): generated/probes.skel.h
src/inspect/system_calls.$(OBJEXT): generated/system_calls.inc

if HAVE_LIBPROC2
libpmutop_a_SOURCES += src/proc/libproc2.c
else
libpmutop_a_SOURCES += src/proc/libprocps.c
endif

if HAVE_BPF
libpmutop_a_SOURCES += $(bpf_sources)
else
libpmutop_a_SOURCES += src/collect/bpf/absent.c src/inspect/no_probes.c
endif

if HAVE_LIBDW
libpmutop_a_SOURCES += $(libdw_sources)
else
libpmutop_a_SOURCES += src/inspect/no_images.c
endif

bpf_sources = src/collect/bpf/collector.c src/collect/bpf/excerpt.c src/collect/bpf/program.c \
	src/inspect/probes.c
libdw_sources = src/inspect/callgrind.c src/inspect/calls.c src/inspect/decode.c \
	src/inspect/exact.c src/inspect/follow.c src/inspect/frames.c src/inspect/image.c \
	src/inspect/mix.c src/inspect/sampler.c src/inspect/sites.c src/inspect/space.c \
	src/inspect/system_calls.c

dist_man_MANS = man/pmutop.1
dist_pkgdata_DATA = data/prometheus/pmutop.service data/prometheus/rules.yml
dist_doc_DATA = README.md
pagesdir = $(docdir)/docs
dist_pages_DATA = $(wildcard $(srcdir)/docs/*)

# Each shell wants another name for its file.
bash_completion = $(DESTDIR)$(datadir)/bash-completion/completions/pmutop
zsh_completion = $(DESTDIR)$(ZSH_COMPLETIONS)/_pmutop
fish_completion = $(DESTDIR)$(datadir)/fish/vendor_completions.d/pmutop.fish

install-data-local:
	$(INSTALL_DATA) -D $(srcdir)/data/completions/pmutop.bash '$(bash_completion)'
	$(INSTALL_DATA) -D $(srcdir)/data/completions/pmutop.zsh '$(zsh_completion)'
	$(INSTALL_DATA) -D $(srcdir)/data/completions/pmutop.fish '$(fish_completion)'

uninstall-local:
	rm -f '$(bash_completion)' '$(zsh_completion)' '$(fish_completion)'

check_PROGRAMS = tests/bin/workload tests/bin/crowd tests/bin/subject tests/bin/scarce.so
tests_bin_scarce_so_SOURCES = tests/programs/scarce.c
tests_bin_subject_SOURCES = tests/programs/subject.c
tests_bin_workload_SOURCES = tests/programs/workload.c
tests_bin_crowd_SOURCES = tests/programs/crowd.c
# Their counts must not depend on how pmutop is built, so they get no instrumentation or library.
HELPER_FLAGS = -O2 -pthread -fno-sanitize=all
$(addprefix tests/programs/,workload.o crowd.o subject.o scarce.o): \
	override CFLAGS := $(filter-out --coverage,$(CFLAGS)) $(HELPER_FLAGS)
tests/programs/scarce.o: override CFLAGS += -fPIC
tests_bin_scarce_so_LINK = $(CC) -shared -Wl,--as-needed -o $@
tests_bin_workload_LINK = $(CC) $(HELPER_FLAGS) -Wl,--as-needed -o $@
tests_bin_subject_LINK = $(CC) $(HELPER_FLAGS) -Wl,--as-needed -o $@
tests_bin_crowd_LINK = $(CC) $(HELPER_FLAGS) -Wl,--as-needed -o $@

if HAVE_CMOCKA
check_PROGRAMS += tests/bin/unit
TESTS = tests/bin/unit
tests_bin_unit_LDADD = libpmutop.a $(LIBRARIES_USED) $(CMOCKA_LIBS)
tests_bin_unit_SOURCES = \
	tests/unit/arithmetic.c \
	tests/unit/formula.c \
	tests/unit/inspect.c \
	tests/unit/planner.c \
	tests/unit/table.c \
	tests/unit/text.c \
	tests/unit/unit.c \
	tests/unit/verdict.c
endif

FUZZERS = $(addprefix tests/bin/fuzz-,events formula data_file recording callgrind)
CLEANFILES += $(FUZZERS)

tests/bin/fuzz-%: $(srcdir)/tests/fuzz/%.c $(srcdir)/tests/fuzz/fuzz.h libpmutop.a
	$(AM_V_CCLD)$(MKDIR_P) tests/bin && $(COMPILE) -fsanitize=fuzzer -o $@ $< $(pmutop_LDADD) $(LIBS)

.PHONY: programs fuzzers bench
programs: $(bin_PROGRAMS) $(check_PROGRAMS)

fuzzers: $(FUZZERS)

bench: programs
	$(srcdir)/tests/bench/run $(abs_builddir)

EXTRA_DIST = LICENSE data debian include scripts tests/bench tests/facts tests/fuzz \
	tests/coverage tests/packaging tests/portability \
	tests/programs/loop.S tests/recordings tests/rigs \
	$(wildcard $(addprefix $(srcdir)/,tests/*.py tests/*.ini tests/unit/*.h src/*/*.h src/*/*/*.h)) \
	src/collect/bpf/switch.bpf.c src/inspect/probes.bpf.c
