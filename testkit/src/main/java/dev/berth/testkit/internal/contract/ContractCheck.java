package dev.berth.testkit.internal.contract;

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
final class ContractCheck {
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
  private final ContractCase testCase;
  private final Coverage coverage;
  private final Plugin plugin;
  private final Scheduler scheduler;
  private final ClusterView cluster;
  private final Map<Pod, List<NodeProbe>> probes = new HashMap<>();
  private final Map<ContractCase, ClusterView> views = new HashMap<>();
  private int submitted;

  private ContractCheck(
      Supplier<? extends Plugin> factory, ContractCase testCase, Coverage coverage) {
    this.factory = factory;
    this.testCase = testCase;
    this.coverage = coverage;
    plugin = factory.get();
    scheduler = testCase.scheduler();
    cluster = scheduler.snapshot();
  }

  static Optional<ContractViolation> of(
      Supplier<? extends Plugin> factory, ContractCase testCase, Coverage coverage) {
    try {
      new ContractCheck(factory, testCase, coverage).run();
      return Optional.empty();
    } catch (ContractViolation violation) {
      return Optional.of(violation);
    }
  }

  private void run() {
    testCase.pods().forEach(this::checkPod);
    if (learn()) {
      testCase.pods().forEach(this::checkPod);
    }
    testCase.pods().forEach(this::checkAgainstTwin);
  }

  /** Returns whether the plugin said that it has changed. */
  private boolean learn() {
    boolean learned = false;
    List<PluginAnswers> before = testCase.pods().stream().map(this::ask).toList();
    while (submitted < testCase.submissions()) {
      boolean changed = submit(plugin, submitted++);
      List<PluginAnswers> after = testCase.pods().stream().map(this::ask).toList();
      for (int i = 0; i < after.size() && !changed; i++) {
        expectSame(
            ContractViolation.Rule.SILENT_LEARNING,
            testCase.pods().get(i),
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
    Pod pod = testCase.pods().get(number % testCase.pods().size());
    try {
      return learner.onSubmit(
          number < testCase.pods().size() ? pod : pod.withName(pod.name() + "." + number), cluster);
    } catch (RuntimeException e) {
      throw new ContractViolation(
          ContractViolation.Rule.THROWS, "For " + pod.name() + ", onSubmit fails with " + e, e);
    }
  }

  private void checkPod(Pod pod) {
    PluginAnswers reply = ask(pod);
    List<NodeProbe> backwards = new ArrayList<>(probes(pod));
    Collections.reverse(backwards);
    PluginAnswers again = PluginAnswers.of(plugin, pod.toBuilder().build(), cluster, backwards);
    expectSame(ContractViolation.Rule.PURITY, pod, reply, again, () -> "when asked again");
    coverage.add(plugin, pod, cluster, reply);
    if (reply.key() == null) {
      return;
    }
    if (!reply.sharesKeyWith(again)) {
      throw new ContractViolation(
          ContractViolation.Rule.KEY_EQUALS,
          "Prepared twice for %s, it gives two keys, of %s"
              .formatted(pod.name(), reply.key().getClass().getTypeName()));
    }
    varyPod(pod, reply);
    varyOtherNodes(pod, reply);
    if (reply.reads() == Reads.NODE_SPEC) {
      varyUsage(pod, reply);
    }
  }

  private void varyPod(Pod pod, PluginAnswers reply) {
    PluginAnswers renamed = PluginAnswers.of(plugin, pod.withName("another"), cluster, probes(pod));
    if (renamed.key() != null && !reply.sharesKeyWith(renamed)) {
      throw new ContractViolation(
          ContractViolation.Rule.KEY_NAME,
          "The key for " + pod.name() + " changes with its name alone");
    }
    expectCached(
        ContractViolation.Rule.KEY_MISSES_POD, pod, reply, renamed, () -> "when its name differs");
    List<Pod> donors = new ArrayList<>(testCase.pods());
    donors.addAll(List.of(PLAIN, ODD));
    Traits.variants(pod, donors)
        .forEach(
            (variant, aspect) ->
                expectCached(
                    ContractViolation.Rule.KEY_MISSES_POD,
                    pod,
                    reply,
                    ask(variant),
                    () -> "when its %s differs: %s".formatted(aspect, Traits.describe(variant))));
  }

  private void varyOtherNodes(Pod pod, PluginAnswers reply) {
    ContractViolation.Rule rule = ContractViolation.Rule.KEY_MISSES_CLUSTER;
    for (Node node : testCase.nodes()) {
      String name = node.name();
      Predicate<String> others = other -> !other.equals(name);
      expectCached(
          rule,
          pod,
          reply,
          ask(pod, testCase.keepingNodes(others), others),
          () -> "without " + name);
      expectCached(
          rule,
          pod,
          reply,
          ask(pod, testCase.keepingNodes(name::equals), name::equals),
          () -> "without the other nodes");
    }
    for (ContractCase.Running gone : testCase.running()) {
      PluginAnswers other =
          ask(
              pod,
              testCase.keepingRunning(each -> !each.equals(gone)),
              name -> !name.equals(gone.node()));
      expectCached(rule, pod, reply, other, () -> "without " + gone.pod().name());
    }
  }

  private void varyUsage(Pod pod, PluginAnswers reply) {
    for (NodeProbe probe : probes(pod)) {
      String node = probe.node();
      PluginAnswers emptied =
          ask(pod, testCase.keepingRunning(each -> !each.node().equals(node)), node::equals);
      expectCached(
          ContractViolation.Rule.READS_USAGE, pod, reply, emptied, () -> "when that node is empty");
    }
  }

  /** An instance that has had the same submissions, and no probes, must agree. */
  @SuppressWarnings("ReferenceEquality") // A plugin without state may be its own twin.
  private void checkAgainstTwin(Pod pod) {
    Plugin twin = factory.get();
    for (int number = 0; number < submitted && twin != plugin; number++) {
      submit(twin, number);
    }
    Optional<String> difference =
        PluginAnswers.of(twin, pod, cluster, probes(pod)).difference(ask(pod));
    if (difference.isPresent()) {
      throw new ContractViolation(
          ContractViolation.Rule.PURITY,
          "For %s %s in another instance, which has been asked before"
              .formatted(pod.name(), difference.get()));
    }
  }

  private void expectCached(
      ContractViolation.Rule rule,
      Pod pod,
      PluginAnswers reply,
      PluginAnswers other,
      Supplier<String> change) {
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
      ContractViolation.Rule rule,
      Pod pod,
      PluginAnswers reply,
      PluginAnswers other,
      Supplier<String> change) {
    Optional<String> difference = reply.difference(other);
    if (difference.isPresent()) {
      // A plugin that drifts by itself would be blamed for whatever change came next.
      if (rule != ContractViolation.Rule.PURITY) {
        checkAgainstTwin(pod);
      }
      throw new ContractViolation(
          rule, "For %s %s %s".formatted(pod.name(), difference.get(), change.get()));
    }
  }

  private PluginAnswers ask(Pod pod) {
    return PluginAnswers.of(plugin, pod, cluster, probes(pod));
  }

  /** Asks about some nodes of a cluster that holds less, so that they still have room. */
  private PluginAnswers ask(Pod pod, ContractCase less, Predicate<String> about) {
    ClusterView view = views.computeIfAbsent(less, each -> each.scheduler().snapshot());
    return PluginAnswers.of(
        plugin, pod, view, probes(pod).stream().filter(each -> about.test(each.node())).toList());
  }

  private List<NodeProbe> probes(Pod pod) {
    return probes.computeIfAbsent(pod, each -> NodeProbe.all(scheduler, each));
  }
}
