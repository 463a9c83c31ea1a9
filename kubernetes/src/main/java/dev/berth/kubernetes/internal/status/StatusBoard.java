package dev.berth.kubernetes.internal.status;

import com.google.common.collect.ImmutableMap;
import dev.berth.core.plugin.ClusterView;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.wire.BadRequest;
import dev.berth.queue.QueueUsage;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Answers {@code /queues}, {@code /jobs} and the page. Call it without the session's lock. It
 * serves one request at a time, so that many readers delay scheduling no more than one does.
 */
public final class StatusBoard {
  private static final int MAX_REJECTED_ON_PAGE = 10;

  private final ExpectedStarts starts = new ExpectedStarts();

  public synchronized Map<String, Object> queues(SessionState state, String query) {
    JobFilter filter = JobFilter.parse(query, "queue");
    SessionReader reader = new SessionReader(state);
    List<QueueLine> queues = QueueLine.of(selectedQueues(reader, filter), reader.jobs());
    return ImmutableMap.of(
        "time", state.now().toString(), "queues", queues.stream().map(StatusJson::queue).toList());
  }

  public synchronized Map<String, Object> jobs(SessionState state, String query) {
    JobFilter filter = JobFilter.parse(query, "queue", "name", "state", "offset", "limit");
    SessionReader reader = new SessionReader(state);
    if (filter.queue().isPresent()) {
      checkQueue(reader.queues(), filter);
    }
    List<JobLine> selected = select(reader.jobs(), filter);
    List<JobDetail> jobs = reader.details(filter.stretchOf(selected));
    estimateFor(state, jobs);
    Instant now = state.now();

    Map<String, Long> states = new LinkedHashMap<>();
    JobFilter.STATES.forEach(each -> states.put(each, 0L));
    selected.forEach(job -> states.merge(job.state(), 1L, Long::sum));
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("time", now.toString());
    json.put("total", selected.size());
    json.put("states", states);
    json.put("offset", filter.offset());
    json.put("limit", filter.limit());
    if (filter.limit() > 0 && filter.offset() + filter.limit() < selected.size()) {
      json.put("nextOffset", filter.offset() + filter.limit());
    }
    json.put(
        "jobs", jobs.stream().map(job -> StatusJson.job(job, starts.of(job, now), now)).toList());
    return json;
  }

  public synchronized String page(SessionState state, String query) {
    JobFilter filter = JobFilter.parse(query, "queue", "name", "offset", "limit");
    SessionReader reader = new SessionReader(state);
    List<QueueUsage> queues = selectedQueues(reader, filter);
    List<JobLine> all = reader.jobs();
    ClusterView cluster = state.locked(state.dispatcher()::snapshot);
    List<JobLine> selected = select(all, filter);
    List<JobLine> waiting = selected.stream().filter(JobLine::waits).toList();
    List<JobLine> rejected = selected.stream().filter(JobLine::isRejected).toList();
    List<JobDetail> shown = reader.details(filter.stretchOf(waiting));
    estimateFor(state, shown);
    Instant now = state.now();

    StatusPage page = new StatusPage(filter, now, all, cluster.nodes());
    page.queues(QueueLine.of(queues, all));
    page.waiting(shown, waiting.size(), job -> starts.of(job, now));
    page.rejected(
        reader.details(rejected.stream().limit(MAX_REJECTED_ON_PAGE).toList()), rejected.size());
    page.map(state.locked(state::levels));
    return page.finish();
  }

  private void estimateFor(SessionState state, List<JobDetail> jobs) {
    if (jobs.stream().anyMatch(job -> job.line().waits())) {
      starts.refresh(state);
    }
  }

  private static List<JobLine> select(List<JobLine> jobs, JobFilter filter) {
    return jobs.stream().filter(filter::selects).sorted(JobLine.ORDER).toList();
  }

  private static List<QueueUsage> selectedQueues(SessionReader reader, JobFilter filter) {
    List<QueueUsage> queues = reader.queues();
    checkQueue(queues, filter);
    return queues.stream().filter(queue -> filter.selectsQueue(queue.name())).toList();
  }

  /** A mistyped name would otherwise look like a queue in which nothing waits. */
  private static void checkQueue(List<QueueUsage> queues, JobFilter filter) {
    String name = filter.queue().orElse("");
    if (!name.isEmpty() && queues.stream().noneMatch(queue -> queue.name().equals(name))) {
      throw new BadRequest(
          404, "there is no queue " + JobFilter.quoted(name) + "; use a full name from /queues");
    }
  }
}
