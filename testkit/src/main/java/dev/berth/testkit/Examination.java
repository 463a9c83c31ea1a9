package dev.berth.testkit;

import dev.berth.core.Scheduler;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.Plugin;
import dev.berth.core.plugin.Reads;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Puts one plugin through one case. A declaration promises that certain changes leave the answers
 * alone, so each such change is made, and the replies are compared.
 */
final class Examination {
  private static final Pod PLAIN = Pod.builder("plain").build();

  /** Differs in what hosts set, in case the user's own pods do not. */
  private static final Pod ODD =
      Pod.builder("odd")
          .namespace("other")
          .kind(Pod.Kind.SERVICE)
          .priority(1000)
          .assumedRequest(Resource.CPU, 3000)
          .assumedRequest(Resource.MEMORY, 5L << 30)
          .build();

  private final Supplier<? extends Plugin> factory;
  private final Trial trial;
  private final Coverage coverage;
  private final Plugin plugin;
  private final Scheduler scheduler;
  private final ClusterView cluster;
  private final Map<Pod, List<Question>> questions = new HashMap<>();
  private final Map<Trial, ClusterView> views = new HashMap<>();
  private int submitted;

  private Examination(Supplier<? extends Plugin> factory, Trial trial, Coverage coverage) {
    this.factory = factory;
    this.trial = trial;
    this.coverage = coverage;
    plugin = factory.get();
    scheduler = trial.scheduler();
    cluster = scheduler.snapshot();
  }

  static Optional<Breach> of(Supplier<? extends Plugin> factory, Trial trial, Coverage coverage) {
    try {
      new Examination(factory, trial, coverage).run();
      return Optional.empty();
    } catch (Breach breach) {
      return Optional.of(breach);
    }
  }

  private void run() {
    trial.pods().forEach(this::examine);
    if (learn()) {
      trial.pods().forEach(this::examine);
    }
    trial.pods().forEach(this::checkAgainstTwin);
  }

  /** Returns whether the plugin said that it has changed. */
  private boolean learn() {
    boolean learned = false;
    List<Reply> before = trial.pods().stream().map(this::ask).toList();
    while (submitted < trial.submissions()) {
      boolean changed = submit(plugin, submitted++);
      List<Reply> after = trial.pods().stream().map(this::ask).toList();
      for (int i = 0; i < after.size() && !changed; i++) {
        expectSame(
            Breach.Rule.SILENT_LEARNING,
            trial.pods().get(i),
            before.get(i),
            after.get(i),
            () -> "after the last onSubmit");
      }
      learned |= changed;
      before = after;
    }
    return learned;
  }

  private boolean submit(Plugin learner, int number) {
    Pod pod = trial.pods().get(number % trial.pods().size());
    try {
      return learner.onSubmit(
          number < trial.pods().size() ? pod : pod.withName(pod.name() + "." + number), cluster);
    } catch (RuntimeException e) {
      throw new Breach(Breach.Rule.THROWS, "For " + pod.name() + ", onSubmit fails with " + e, e);
    }
  }

  private void examine(Pod pod) {
    Reply reply = ask(pod);
    List<Question> backwards = new ArrayList<>(questions(pod));
    Collections.reverse(backwards);
    Reply again = Reply.of(plugin, pod.toBuilder().build(), cluster, backwards);
    expectSame(Breach.Rule.PURITY, pod, reply, again, () -> "when asked again");
    coverage.add(plugin, pod, cluster, reply);
    if (reply.key() == null) {
      return;
    }
    if (!reply.sharesKeyWith(again)) {
      throw new Breach(
          Breach.Rule.KEY_EQUALS,
          "Prepared twice for %s, it gives two keys, of %s"
              .formatted(pod.name(), reply.key().getClass().getTypeName()));
    }
    varyPod(pod, reply);
    varyOtherNodes(pod, reply);
    if (reply.reads() == Reads.NODE_SPEC) {
      varyUsage(pod, reply);
    }
  }

  private void varyPod(Pod pod, Reply reply) {
    Reply renamed = Reply.of(plugin, pod.withName("another"), cluster, questions(pod));
    if (renamed.key() != null && !reply.sharesKeyWith(renamed)) {
      throw new Breach(
          Breach.Rule.KEY_NAME, "The key for " + pod.name() + " changes with its name alone");
    }
    expectCached(Breach.Rule.KEY_MISSES_POD, pod, reply, renamed, () -> "when its name differs");
    List<Pod> donors = new ArrayList<>(trial.pods());
    donors.addAll(List.of(PLAIN, ODD));
    Traits.variants(pod, donors)
        .forEach(
            (variant, aspect) ->
                expectCached(
                    Breach.Rule.KEY_MISSES_POD,
                    pod,
                    reply,
                    ask(variant),
                    () -> "when its %s differs: %s".formatted(aspect, Traits.describe(variant))));
  }

  private void varyOtherNodes(Pod pod, Reply reply) {
    Breach.Rule rule = Breach.Rule.KEY_MISSES_CLUSTER;
    for (Node node : trial.nodes()) {
      String name = node.name();
      Predicate<String> others = other -> !other.equals(name);
      expectCached(
          rule, pod, reply, ask(pod, trial.keepingNodes(others), others), () -> "without " + name);
      expectCached(
          rule,
          pod,
          reply,
          ask(pod, trial.keepingNodes(name::equals), name::equals),
          () -> "without the other nodes");
    }
    for (Trial.Running gone : trial.running()) {
      Reply other =
          ask(
              pod,
              trial.keepingRunning(each -> !each.equals(gone)),
              name -> !name.equals(gone.node()));
      expectCached(rule, pod, reply, other, () -> "without " + gone.pod().name());
    }
  }

  private void varyUsage(Pod pod, Reply reply) {
    for (Question question : questions(pod)) {
      String node = question.node();
      Reply emptied =
          ask(pod, trial.keepingRunning(each -> !each.node().equals(node)), node::equals);
      expectCached(Breach.Rule.READS_USAGE, pod, reply, emptied, () -> "when that node is empty");
    }
  }

  /** An instance that has had the same submissions, and no questions, must agree. */
  @SuppressWarnings("ReferenceEquality") // A plugin without state may be its own twin.
  private void checkAgainstTwin(Pod pod) {
    Plugin twin = factory.get();
    for (int number = 0; number < submitted && twin != plugin; number++) {
      submit(twin, number);
    }
    Optional<String> difference = Reply.of(twin, pod, cluster, questions(pod)).difference(ask(pod));
    if (difference.isPresent()) {
      throw new Breach(
          Breach.Rule.PURITY,
          "For %s %s in another instance, which has been asked before"
              .formatted(pod.name(), difference.get()));
    }
  }

  private void expectCached(
      Breach.Rule rule, Pod pod, Reply reply, Reply other, Supplier<String> change) {
    if (reply.sharesKeyWith(other)) {
      expectSame(
          rule,
          pod,
          reply,
          other,
          () -> change.get() + ". The key is \"" + reply.key() + "\" both times");
    }
  }

  private void expectSame(
      Breach.Rule rule, Pod pod, Reply reply, Reply other, Supplier<String> change) {
    Optional<String> difference = reply.difference(other);
    if (difference.isPresent()) {
      // A plugin that drifts by itself would be blamed for whatever change came next.
      if (rule != Breach.Rule.PURITY) {
        checkAgainstTwin(pod);
      }
      throw new Breach(rule, "For %s %s %s".formatted(pod.name(), difference.get(), change.get()));
    }
  }

  private Reply ask(Pod pod) {
    return Reply.of(plugin, pod, cluster, questions(pod));
  }

  /** Asks about some nodes of a cluster that holds less, so that they still have room. */
  private Reply ask(Pod pod, Trial less, Predicate<String> about) {
    ClusterView view = views.computeIfAbsent(less, each -> each.scheduler().snapshot());
    return Reply.of(
        plugin,
        pod,
        view,
        questions(pod).stream().filter(each -> about.test(each.node())).toList());
  }

  private List<Question> questions(Pod pod) {
    return questions.computeIfAbsent(pod, each -> Question.all(scheduler, each));
  }
}
