package dev.berth.queue;

import static com.google.common.base.Preconditions.checkState;
import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.policy.DispatcherAccess;
import dev.berth.gang.internal.policy.SharingPolicy;
import dev.berth.queue.internal.policy.FairShareOrder;
import dev.berth.queue.internal.policy.QueuePreemption;
import dev.berth.queue.internal.policy.QueueQuotas;
import dev.berth.queue.internal.tree.QueueSpec;
import dev.berth.queue.internal.tree.QueueTree;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Translates between the public types and those of the tree and the dispatcher. */
final class LiveQueues extends SharingPolicy.Source implements Queues {
  private record PendingPods(List<Pod> pods, List<Pod> heldByQuota) implements Demand {}

  private record Proposal(
      Map<String, Integer> counts, List<Node> nodes, List<Pod> starts, List<Pod> unmet)
      implements NodeProposal {}

  /** Null once the dispatcher has it. */
  private @Nullable SharingPolicy initial;

  private volatile @Nullable DispatcherAccess dispatcher;

  LiveQueues(List<Queue> topLevel) {
    initial = policyOf(topLevel);
  }

  @Override
  protected void attach(DispatcherAccess to) {
    checkState(dispatcher == null, "these queues serve another dispatcher; make new ones for each");
    dispatcher = to;
    to.setPolicy(requireNonNull(initial));
    initial = null;
  }

  @Override
  public void update(List<Queue> topLevel) {
    requireNoNulls(topLevel, "topLevel");
    SharingPolicy next = policyOf(topLevel);
    dispatcher().setPolicy(next);
  }

  @Override
  public List<QueueUsage> usage() {
    return dispatcher()
        .inspect(
            (policy, jobs) ->
                new UsageReport((QueueTree) requireNonNull(policy.usage()), jobs).rows());
  }

  @Override
  public Demand demand() {
    DispatcherAccess.PodDemand demand = dispatcher().demand();
    return new PendingPods(demand.pods(), demand.heldByQuota());
  }

  @Override
  public NodeProposal propose(List<NodeTemplate> templates) {
    requireNoNulls(templates, "templates");
    DispatcherAccess.ScaleUp plan =
        dispatcher().propose(templates.stream().map(LiveQueues::specOf).toList());
    return new Proposal(plan.counts(), plan.nodes(), plan.starts(), plan.unmet());
  }

  private DispatcherAccess dispatcher() {
    checkState(
        dispatcher != null, "these queues have no dispatcher; give them to its builder first");
    return requireNonNull(dispatcher);
  }

  private static SharingPolicy policyOf(List<Queue> topLevel) {
    Queue.checkSiblings("the top level", topLevel);
    QueueTree tree = new QueueTree(specsOf(topLevel), FairShareOrder.SIBLINGS);
    return new SharingPolicy(
        new FairShareOrder(tree), new QueueQuotas(tree), new QueuePreemption(tree), tree);
  }

  private static List<QueueSpec> specsOf(List<Queue> queues) {
    return queues.stream()
        .map(
            q ->
                new QueueSpec(
                    q.name(),
                    q.guaranteed(),
                    q.max(),
                    q.weight(),
                    q.namespaces(),
                    q.minRuntime(),
                    specsOf(q.children())))
        .toList();
  }

  private static DispatcherAccess.NodeGroupSpec specOf(NodeTemplate template) {
    return new DispatcherAccess.NodeGroupSpec(
        template.node(), template.maxCount(), template.daemons(), template.newDomains());
  }
}
