package dev.berth.kubernetes.internal.serve;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.berth.core.model.Placement;
import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.Nodes;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import dev.berth.kubernetes.internal.wire.Embedded;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Notes changes to pods, and has each changed gang reconciled once before the next dispatch. */
final class Feed {
  /** How long the watch has to show a pod that a filter call showed first. */
  private static final Duration PROOF = Duration.ofSeconds(5);

  final PodReader reader;

  private final Books books;
  private final Reconciler reconciler;
  private final Events events;
  private final Set<Crew> changed = new LinkedHashSet<>();

  /** Keeps a late filter call from bringing a pod back. */
  private final Cache<String, Boolean> deleted =
      CacheBuilder.newBuilder().maximumSize(20_000).build();

  Feed(Books books, Events events) {
    this.books = books;
    this.events = events;
    this.reader = new PodReader(books.settings.schedulerNames());
    this.reconciler = new Reconciler(books, reader);
  }

  void podChanged(Pod source) {
    Tracked pod = books.pods.get(Names.ofPod(source));
    String version = source.getMetadata().getResourceVersion();
    if (pod == null
        || !pod.watched
        || version == null
        || !version.equals(pod.source.getMetadata().getResourceVersion())) {
      pod = track(source);
      pod.watched = true;
      if (pod.markedUnscheduled()) {
        tried(pod);
      }
    }
  }

  /** Notes that the pod's scheduler exists, and returns whether that lets its gang evict. */
  boolean tried(Tracked pod) {
    if (pod.crew().tried || !books.settings.schedulerNames().isEmpty()) {
      return false;
    }
    pod.crew().tried = true;
    touch(pod);
    return true;
  }

  /** Takes the pod's last state, which may be the only one that shows its success. */
  void podDeleted(Pod source) {
    deleted.put(Names.ofPod(source), true);
    Tracked pod = books.pods.get(Names.ofPod(source));
    if (pod != null) {
      pod.translated = reader.read(source, Set.of());
      forget(pod);
    }
  }

  /**
   * Returns the pod of a filter call. kube-scheduler's watch is often ahead of ours, so its copy
   * stands in until ours shows the pod.
   */
  @Nullable Tracked asked(Embedded asked) {
    String key = Tracked.key(asked);
    Tracked known = books.pods.get(key);
    if (known != null) {
      if (strayed(known)) {
        resubmit(known);
      }
      return known;
    }
    Pod source = asked.as(Pod.class);
    if (deleted.getIfPresent(key) != null
        || source.getSpec() == null
        || source.getSpec().getNodeName() != null) {
      return null;
    }
    Tracked pod = track(source);
    books.after(
        PROOF,
        () -> {
          if (!pod.watched && books.tracks(pod) && !Reconciler.committed(pod)) {
            forget(pod);
          }
        });
    return pod;
  }

  /** Whether it is booked as running although its binding failed, during an eviction. */
  private boolean strayed(Tracked pod) {
    return pod.waits()
        && !pod.binding
        && !pod.inDoubt
        && books
            .dispatcher
            .placement(pod.key)
            .filter(held -> held.state() == Placement.State.RUNNING)
            .isPresent();
  }

  private Tracked track(Pod source) {
    Tracked pod = books.pods.get(Names.ofPod(source));
    if (pod == null) {
      pod = new Tracked(source, reader.read(source, Set.of()));
      books.pods.put(pod.key, pod);
      join(pod);
      return pod;
    }
    List<String> gates = pod.gates();
    pod.source = source;
    if (!gates.equals(pod.gates())) {
      books.toReview.add(pod);
      touch(pod);
    }
    reread(pod);
    return pod;
  }

  void reread(Tracked pod) {
    TranslatedPod translated = reader.read(pod.source, pod.shunned);
    if (translated.equals(pod.translated)) {
      return;
    }
    boolean moves = !translated.gang().name().equals(pod.translated.gang().name());
    if (moves
        && translated.phase() == TranslatedPod.Phase.PENDING
        && (pod.binding || pod.inDoubt || !pod.boundTo.isEmpty())) {
      // Its room must stay booked until the watch shows where the binding left it.
      books.after(Duration.ofSeconds(1), () -> rereadIfTracked(pod));
      return;
    }
    warnIfBypassed(pod, translated);
    pod.translated = translated;
    if (moves) {
      leave(pod);
      pod.stage = Tracked.Stage.NEW;
      join(pod);
    }
    touch(pod);
  }

  /** A pod that asks for cards only by annotation has nothing else to keep it off a full node. */
  private void warnIfBypassed(Tracked pod, TranslatedPod now) {
    if (!books.settings.stateless()
        && pod.translated.phase() == TranslatedPod.Phase.PENDING
        && now.phase() == TranslatedPod.Phase.BOUND
        && now.record().isEmpty()
        && !pod.binding
        && pod.boundTo.isEmpty()
        && !now.pod().kind().permanent()
        && !now.pod().gpuClaims().isEmpty()
        && now.pod().requests().names().stream()
            .noneMatch(asked -> Nodes.countsCards(asked.name()))) {
      events.warning(
          pod.reference(),
          "Bypassed",
          "was bound without Berth, so its cards were not checked; use a scheduler whose extender"
              + " has no managedResources");
    }
  }

  private void rereadIfTracked(Tracked pod) {
    if (books.tracks(pod)) {
      reread(pod);
    }
  }

  private void join(Tracked pod) {
    pod.crew = books.crews.computeIfAbsent(pod.translated.gang().name(), Crew::new);
    pod.crew.members.add(pod);
    touch(pod);
  }

  private void leave(Tracked pod) {
    reconciler.end(pod);
    Crew crew = pod.crew();
    crew.members.remove(pod);
    changed.add(crew);
    if (crew.members.isEmpty()) {
      changed.remove(crew);
      books.crews.remove(crew.name);
      books.dispatcher.withdraw(crew.name);
    }
  }

  private void forget(Tracked pod) {
    leave(pod);
    books.pods.remove(pod.key);
  }

  private void touch(Tracked pod) {
    pod.stale = true;
    changed.add(pod.crew());
  }

  /** Takes a pod out of the dispatcher, with all that it holds, and gives it afresh. */
  void resubmit(Tracked pod) {
    books.dispatcher.gone(pod.key);
    pod.stage = Tracked.Stage.NEW;
    books.changed = true;
    books.toReview.add(pod);
    touch(pod);
  }

  void reject(Tracked pod, String message) {
    reconciler.setAside(pod, Tracked.Stage.REJECTED, Phrases.INVALID, message);
    books.reconciled.add(pod.crew());
  }

  void park(Tracked pod, String message) {
    reconciler.setAside(pod, Tracked.Stage.PARKED, Phrases.NO_ROOM, message);
    books.reconciled.add(pod.crew());
  }

  void unpark(Crew crew) {
    crew.members.stream().filter(pod -> pod.stage == Tracked.Stage.PARKED).forEach(this::resubmit);
  }

  void shun(Tracked pod, Set<String> nodes) {
    pod.shunned = nodes;
    rereadIfTracked(pod);
  }

  /** Has waiting pods judged again, those that were rejected included. */
  void policyChanged(Policy policy) {
    reconciler.policy = policy;
    books.pods.values().stream().filter(Tracked::waits).forEach(this::touch);
  }

  /** Gives the dispatcher every change so far. */
  void flush() {
    List<Crew> crews = List.copyOf(changed);
    changed.clear();
    for (Crew crew : crews) {
      books.contain("booking gang " + crew.name, () -> reconciler.reconcile(crew));
    }
  }
}
