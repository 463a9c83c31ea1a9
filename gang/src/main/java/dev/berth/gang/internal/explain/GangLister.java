package dev.berth.gang.internal.explain;

import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.GangQuery;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.GangSummary;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** Answers the host's questions about known gangs. */
public final class GangLister {
  private record Row(Job job, OptionalInt position) {}

  private record Summary(String gang, GangStatus.State state, String queue, OptionalInt position)
      implements GangSummary {}

  private static final Comparator<Row> ORDER =
      Comparator.<Row, String>comparing(row -> row.job().spec().queue())
          .thenComparingInt(row -> row.position().orElse(Integer.MAX_VALUE))
          .thenComparing(row -> row.job().isRemoved())
          .thenComparing(Row::job, Job.OLDEST_FIRST);

  private final DispatcherState state;
  private final PendingJobs pending;
  private final QueuePositions positions;

  public GangLister(DispatcherState state, PendingJobs pending) {
    this.state = state;
    this.pending = pending;
    this.positions = new QueuePositions(state);
  }

  public Optional<GangStatus> status(String gang) {
    return Optional.ofNullable(state.jobs().jobOrEnded(gang))
        .map(job -> new StatusReporter(state, pending).status(job, positions.of(job)));
  }

  public List<GangStatus> list(GangQuery query) {
    // All positions are taken before the first diagnosis, which makes trials.
    List<Row> rows = rows(query);
    StatusReporter reporter = new StatusReporter(state, pending);
    return rows.stream().map(row -> reporter.status(row.job(), row.position())).toList();
  }

  public List<GangSummary> summaries(GangQuery query) {
    return rows(query).stream()
        .<GangSummary>map(
            row ->
                new Summary(
                    row.job().name(),
                    StatusReporter.stateOf(row.job()),
                    row.job().spec().queue(),
                    row.position()))
        .toList();
  }

  private List<Row> rows(GangQuery query) {
    return Stream.concat(state.jobs().all().stream(), state.jobs().allEnded().stream())
        .filter(job -> selects(query, job))
        .map(job -> new Row(job, positions.of(job)))
        .sorted(ORDER)
        .limit(query.limit())
        .toList();
  }

  private static boolean selects(GangQuery query, Job job) {
    return (query.states().isEmpty() || query.states().contains(StatusReporter.stateOf(job)))
        && query
            .queue()
            .map(queue -> (job.spec().queue() + ".").startsWith(queue + "."))
            .orElse(true);
  }
}
