package dev.berth.kubernetes.internal.serve;

import dev.berth.gang.model.Action;
import dev.berth.gang.model.GangStatus;
import dev.berth.kubernetes.internal.report.Wording;
import dev.berth.topology.Audit;
import io.fabric8.kubernetes.api.model.ObjectReference;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Tells users, in Events, what filter's fixed phrases leave out. */
final class Reporter {
  /** Most pods are bound sooner, and need no Event. */
  private static final Duration FIRST_REPORT = Duration.ofSeconds(1);

  private static final Duration SECOND_REPORT = Duration.ofSeconds(10);

  private final Books books;
  private final Events events;
  private final PodReader reader;

  Reporter(Books books, Events events, PodReader reader) {
    this.reader = reader;
    this.books = books;
    this.events = events;
  }

  void waits(GangStatus status) {
    Crew crew = books.crews.get(status.gang());
    if (crew != null) {
      rephrase(crew, status);
      reportSoon(crew);
    }
  }

  private void rephrase(Crew crew, GangStatus status) {
    String phrase = Phrases.of(status);
    for (Tracked pod : crew.members) {
      if (pod.stage == Tracked.Stage.SUBMITTED && !pod.phrase.equals(phrase)) {
        pod.phrase = phrase;
        crew.reports = 0;
        books.toReview.add(pod);
      }
    }
  }

  /** Reports on a gang's waiting pods shortly, and then ever more seldom while any waits. */
  void reportSoon(Crew crew) {
    if (crew.reportAt == null || crew.reports == 0) {
      reportAfter(crew, FIRST_REPORT);
    }
  }

  private void reportAfter(Crew crew, Duration wait) {
    Instant due = books.now().plus(wait);
    if (crew.reportAt == null || due.isBefore(crew.reportAt)) {
      crew.reportAt = due;
      books.after(
          wait,
          () -> {
            if (due.equals(crew.reportAt)) {
              crew.reportAt = null;
              report(crew);
            }
          });
    }
  }

  private void report(Crew crew) {
    List<Tracked> waiting =
        crew.members.stream().filter(pod -> pod.waits() && books.plan(pod).isEmpty()).toList();
    if (waiting.isEmpty()) {
      crew.reports = 0;
      return;
    }
    Optional<GangStatus> status = books.dispatcher.status(crew.name);
    status.ifPresent(known -> rephrase(crew, known));
    String forGang = status.map(known -> Wording.of(known.reasons())).orElse("");
    for (Tracked pod : waiting) {
      String message =
          pod.stage == Tracked.Stage.SUBMITTED
              ? status.map(known -> Wording.of(known.reasonsFor(pod.key))).orElse("")
              : pod.whySetAside;
      if (!message.isEmpty() && pod.said.isNews(message, books.now())) {
        boolean rejected = pod.stage == Tracked.Stage.REJECTED;
        events.warning(pod.reference(), rejected ? "Rejected" : "Waiting", message);
      }
      forGang = forGang.isEmpty() ? message : forGang;
    }
    if (!forGang.isEmpty() && crew.said.isNews(forGang, books.now())) {
      String message = crew.name + ": " + forGang;
      reader.owner(waiting.get(0)).ifPresent(owner -> events.warning(owner, "Waiting", message));
    }
    reportAfter(crew, Books.backoff(SECOND_REPORT, crew.reports++));
  }

  void belowMinimum(Crew crew, Action.BelowMinimum below) {
    String message =
        "gang %s is down to %d of the %d members that it needs"
            .formatted(crew.name, below.memberCount(), below.minimum());
    crew.members.stream()
        .filter(Tracked::staysBound)
        .findFirst()
        .ifPresent(
            pod ->
                events.warning(reader.owner(pod).orElse(pod.reference()), "BelowMinimum", message));
  }

  void raised(Audit.Finding finding) {
    events.warning(node(finding), "CapacityShortfall", finding.message());
  }

  void cleared(Audit.Finding finding) {
    String message = "the node has the " + finding.resource() + " that its cells promise again";
    events.normal(node(finding), "CapacityRestored", message);
  }

  /** The kubelet gives a node's name as its UID, and {@code kubectl describe} looks for that. */
  private static ObjectReference node(Audit.Finding finding) {
    return Events.reference("v1", "Node", null, finding.node(), finding.node());
  }
}
