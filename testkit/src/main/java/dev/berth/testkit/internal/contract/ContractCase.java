package dev.berth.testkit.internal.contract;

import dev.berth.core.Scheduler;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.SearchMode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * One case of a contract test.
 *
 * @param pods those that the plugin is asked about
 * @param submissions how many of them it learns from, in turn
 */
record ContractCase(List<Node> nodes, List<Running> running, List<Pod> pods, int submissions) {
  record Running(Pod pod, String node) {}

  /** Returns a scheduler without plugins that holds the nodes and the running pods. */
  Scheduler scheduler() {
    Scheduler scheduler =
        Scheduler.builder().profile(Profile.empty()).searchMode(SearchMode.PLAIN_SCAN).build();
    nodes.forEach(scheduler::putNode);
    running.forEach(each -> scheduler.bind(each.pod(), each.node()));
    return scheduler;
  }

  ContractCase keepingNodes(Predicate<String> kept) {
    return new ContractCase(
        nodes.stream().filter(node -> kept.test(node.name())).toList(),
        running.stream().filter(each -> kept.test(each.node())).toList(),
        pods,
        submissions);
  }

  ContractCase keepingRunning(Predicate<Running> kept) {
    return new ContractCase(nodes, running.stream().filter(kept).toList(), pods, submissions);
  }

  /** Returns the cases that are one step simpler, the largest steps first. */
  List<ContractCase> simpler() {
    List<ContractCase> simpler = new ArrayList<>();
    IntStream.of(0, submissions / 2, submissions * 7 / 8, submissions - 1)
        .filter(fewer -> fewer >= 0 && fewer < submissions)
        .distinct()
        .forEach(fewer -> simpler.add(new ContractCase(nodes, running, pods, fewer)));
    for (Pod pod : pods.size() > 1 ? pods : List.<Pod>of()) {
      List<Pod> others = pods.stream().filter(other -> !other.equals(pod)).toList();
      simpler.add(new ContractCase(nodes, running, others, submissions));
    }
    nodes.forEach(node -> simpler.add(keepingNodes(name -> !name.equals(node.name()))));
    running.forEach(gone -> simpler.add(keepingRunning(other -> !other.equals(gone))));
    eachSimpler(
        pods,
        Traits::simpler,
        all -> simpler.add(new ContractCase(nodes, running, all, submissions)));
    eachSimpler(
        running,
        each ->
            Traits.simpler(each.pod()).stream().map(pod -> new Running(pod, each.node())).toList(),
        all -> simpler.add(new ContractCase(nodes, all, pods, submissions)));
    eachSimpler(
        nodes,
        Traits::simpler,
        all -> simpler.add(new ContractCase(all, running, pods, submissions)));
    for (Node node : nodes) {
      Traits.simpler(node).forEach(plainer -> simpler.add(replacingAllLike(node, plainer)));
    }
    // Shrinking may not overfill a node that had room, which would obscure the fault.
    return isOverfull()
        ? simpler
        : simpler.stream().filter(testCase -> !testCase.isOverfull()).toList();
  }

  /** The nodes of a range must stay alike, so they can only be simplified together. */
  private ContractCase replacingAllLike(Node model, Node plainer) {
    List<Node> changed =
        nodes.stream()
            .map(
                node ->
                    node.toBuilder(model.name()).build().equals(model)
                        ? plainer.toBuilder(node.name()).build()
                        : node)
            .toList();
    return new ContractCase(changed, running, pods, submissions);
  }

  private static <T> void eachSimpler(
      List<T> items, Function<T, List<T>> simpler, Consumer<List<T>> action) {
    for (int i = 0; i < items.size(); i++) {
      for (T item : simpler.apply(items.get(i))) {
        List<T> changed = new ArrayList<>(items);
        changed.set(i, item);
        action.accept(changed);
      }
    }
  }

  private boolean isOverfull() {
    for (Node node : nodes) {
      Resources asked =
          running.stream()
              .filter(each -> each.node().equals(node.name()))
              .map(each -> each.pod().requests().without(Resource.PODS))
              .reduce(Resources.none(), Resources::plus);
      if (asked.names().stream().anyMatch(name -> asked.get(name) > node.allocatable().get(name))) {
        return true;
      }
    }
    return false;
  }

  List<String> describe() {
    List<String> lines = new ArrayList<>();
    for (Node node : nodes) {
      lines.add(Traits.describe(node));
      running.stream()
          .filter(each -> each.node().equals(node.name()))
          .forEach(each -> lines.add("running there: " + Traits.describe(each.pod())));
    }
    pods.forEach(pod -> lines.add("to place: " + Traits.describe(pod)));
    if (submissions > 0) {
      lines.add("calls of onSubmit, with those in turn: " + submissions);
    }
    return lines;
  }
}
