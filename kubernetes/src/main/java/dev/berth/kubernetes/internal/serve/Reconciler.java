package dev.berth.kubernetes.internal.serve;

import dev.berth.core.model.Placement;
import dev.berth.formats.config.Policy;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.kubernetes.internal.translate.Gangs;
import dev.berth.kubernetes.internal.translate.Refusal;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Brings the dispatcher up to date with one gang's pods. */
final class Reconciler {
  private final Books books;
  private final PodReader reader;

  Policy policy = Policy.defaults();

  Reconciler(Books books, PodReader reader) {
    this.books = books;
    this.reader = reader;
  }

  void reconcile(Crew crew) {
    books.changed = true;
    books.reconciled.add(crew);
    List<Tracked> succeededUnseen = new ArrayList<>();
    List<Tracked> live = new ArrayList<>();
    for (Tracked pod : crew.members) {
      if (pod.translated.phase().holdsRoom()
          || pod.translated.phase() == TranslatedPod.Phase.PENDING) {
        live.add(pod);
      } else if (pod.stage == Tracked.Stage.NEW && pod.succeeded() && !pod.node().isEmpty()) {
        succeededUnseen.add(pod);
        pod.stage = Tracked.Stage.ENDED;
      } else {
        end(pod);
      }
    }
    List<Tracked> members = admitted(live);
    if (members.isEmpty()) {
      return;
    }
    Gang gang = submit(crew, members);
    if (gang.minMember().orElse(0) > succeededUnseen.size()) {
      succeededUnseen.forEach(pod -> countSuccess(gang, pod));
    }
    for (Tracked pod : members) {
      if (pod.stale && pod.translated.phase().holdsRoom()) {
        books.contain("booking pod " + pod.key, () -> bind(pod));
      }
      pod.stale = false;
    }
  }

  /** Returns the pods that count for the gang, and sets the others aside with their reasons. */
  private List<Tracked> admitted(List<Tracked> live) {
    List<Tracked> members = new ArrayList<>();
    for (Tracked pod : live) {
      if (committed(pod) || admits(pod)) {
        members.add(pod);
      }
    }
    if (members.stream().anyMatch(pod -> pod.translated.fixedSize())) {
      Map<String, Refusal> surplus = Gangs.surplus(translations(members));
      for (Tracked pod : List.copyOf(members)) {
        Refusal refusal = surplus.get(pod.key);
        if (refusal != null && !committed(pod)) {
          setAside(pod, Tracked.Stage.REJECTED, refusal.phrase(), refusal.message());
          members.remove(pod);
        }
      }
    }
    return members;
  }

  static boolean committed(Tracked pod) {
    return !pod.node().isEmpty() || pod.binding || pod.inDoubt;
  }

  private boolean admits(Tracked pod) {
    Optional<Refusal> refusal = pod.translated.refusal();
    Optional<String> tenant = pod.translated.gang().tenant();
    if (books.settings.stateless() || !reader.serves(pod.source)) {
      setAside(pod, Tracked.Stage.IGNORED, Phrases.NOT_SERVED, Phrases.NOT_SERVED);
    } else if (pod.gates().stream().anyMatch(gate -> !Gates.NAME.equals(gate))) {
      setAside(
          pod, Tracked.Stage.IGNORED, Phrases.NOT_SEEN, "waits for its other scheduling gates");
    } else if (refusal.isPresent()) {
      setAside(pod, Tracked.Stage.REJECTED, refusal.get().phrase(), refusal.get().message());
    } else if (tenant.isPresent() && !policy.tenantAdmits(tenant.get(), pod.calls.namespace())) {
      String why =
          "tenant \"%s\" is not open to namespace \"%s\"; use another, or add it to tenantNamespaces"
              .formatted(tenant.get(), pod.calls.namespace());
      setAside(pod, Tracked.Stage.REJECTED, Phrases.INVALID, why);
    } else {
      return true;
    }
    return false;
  }

  private Gang submit(Crew crew, List<Tracked> members) {
    Gang whole = Gangs.of(translations(members));
    if (!crew.tried && books.settings.schedulerNames().isEmpty()) {
      // Its schedulerName may be one that nobody runs, and then nobody would ever bind it.
      whole = whole.toBuilder().preempts(false).build();
    }
    Set<String> parked = new HashSet<>();
    for (Tracked pod : members) {
      if (pod.stage == Tracked.Stage.PARKED && pod.node().isEmpty()) {
        parked.add(pod.key);
      } else if (pod.stage != Tracked.Stage.SUBMITTED && pod.stage != Tracked.Stage.BOUND) {
        pod.stage = Tracked.Stage.SUBMITTED;
        pod.stale = true;
      }
    }
    List<Member> given =
        whole.members().stream().filter(member -> !parked.contains(member.pod().name())).toList();
    if (!given.isEmpty()) {
      whole = submitOrKeepTerms(crew, whole, given);
    }
    crew.terms = whole.withMembers(List.of());
    return whole;
  }

  /** Placed pods must stay on the books, even if an edit has made their gang's terms invalid. */
  private Gang submitOrKeepTerms(Crew crew, Gang whole, List<Member> given) {
    try {
      books.dispatcher.submit(whole.withMembers(given));
      crew.refusedTerms = "";
      return whole;
    } catch (IllegalArgumentException e) {
      if (crew.terms == null) {
        throw e;
      }
      books.dispatcher.submit(crew.terms.withMembers(given));
      String problem = String.valueOf(e.getMessage());
      if (!problem.equals(crew.refusedTerms)) {
        Log.warn(problem);
      }
      crew.refusedTerms = problem;
      return crew.terms.withMembers(whole.members());
    }
  }

  /**
   * After a restart, members that have succeeded count although no running pod's record says so.
   */
  private void countSuccess(Gang gang, Tracked pod) {
    books.dispatcher.submit(gang.withMembers(List.of(pod.translated.member())));
    books.dispatcher.bind(pod.translated.pod(), pod.node());
    books.dispatcher.succeeded(pod.key);
  }

  private void bind(Tracked pod) {
    TranslatedPod fact = pod.translated;
    String node = pod.node();
    Optional<Placement> before = books.dispatcher.placement(pod.key);
    if (fact.record().isPresent()) {
      books.dispatcher.bind(fact.pod(), node, fact.record().get());
    } else {
      books.dispatcher.bind(fact.pod(), node);
      logRecordFault(pod, before);
    }
    if (fact.phase() == TranslatedPod.Phase.TERMINATING) {
      books.dispatcher.terminating(pod.key);
      pod.stopped = true;
    }
    Placement after = books.dispatcher.placement(pod.key).orElseThrow();
    boolean foreseen =
        before
            .filter(held -> held.node().equals(node) && held.gpus().equals(after.gpus()))
            .isPresent();
    if (!foreseen && !after.gpus().isEmpty()) {
      books.overtaken.add(node);
    }
    before.filter(held -> !held.node().equals(node)).ifPresent(this::ease);
    if (pod.stage != Tracked.Stage.BOUND) {
      pod.crew().lastBoundAt = books.now();
    }
    pod.stage = Tracked.Stage.BOUND;
    pod.inDoubt = false;
  }

  private static void logRecordFault(Tracked pod, Optional<Placement> before) {
    Optional<String> fault = pod.translated.recordFault();
    if (fault.isEmpty() || pod.recordFaultLogged) {
      return;
    }
    pod.recordFaultLogged = true;
    boolean known =
        before
            .filter(
                held -> held.node().equals(pod.node()) && held.state() != Placement.State.RESERVED)
            .isPresent();
    Log.warn(
        "pod %s: %s; it keeps running, but %sits cards are guessed and it has no guarantee"
            .formatted(pod.key, fault.get(), known ? "once Berth restarts " : ""));
  }

  /** Frees what a pod holds for good. */
  void end(Tracked pod) {
    if (pod.stage == Tracked.Stage.SUBMITTED || pod.stage == Tracked.Stage.BOUND) {
      books.dispatcher.placement(pod.key).ifPresent(this::ease);
      if (pod.succeeded()) {
        books.dispatcher.succeeded(pod.key);
      } else {
        books.dispatcher.gone(pod.key);
      }
      books.changed = true;
    }
    pod.stage = Tracked.Stage.ENDED;
  }

  private void ease(Placement freed) {
    books.easedAt.put(freed.node(), books.now());
  }

  /** Keeps a pod that is not bound out of the dispatcher. */
  void setAside(Tracked pod, Tracked.Stage stage, String phrase, String why) {
    if (pod.stage == Tracked.Stage.SUBMITTED) {
      books.dispatcher.gone(pod.key);
      books.changed = true;
    }
    pod.stage = stage;
    pod.whySetAside = why;
    if (stage != Tracked.Stage.PARKED) {
      pod.phrase = phrase;
      books.toReview.add(pod);
    }
  }

  private static List<TranslatedPod> translations(List<Tracked> pods) {
    return pods.stream().map(pod -> pod.translated).toList();
  }
}
