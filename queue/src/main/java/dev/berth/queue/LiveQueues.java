package dev.berth.queue;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.policy.DispatcherAccess;
import dev.berth.gang.internal.policy.SharingPolicy;
import dev.berth.queue.internal.policy.FairShareOrder;
import dev.berth.queue.internal.policy.FairShares;
import dev.berth.queue.internal.policy.IdleLimits;
import dev.berth.queue.internal.policy.QueuePreemption;
import dev.berth.queue.internal.policy.QueueQuotas;
import dev.berth.queue.internal.tree.QueueSpec;
import dev.berth.queue.internal.tree.QueueTree;
import dev.berth.queue.internal.tree.TreeSpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Translates between the public types and those of the tree and the dispatcher. */
final class LiveQueues extends SharingPolicy.Source implements Queues {
  private static final Duration LONGEST_HALF_LIFE = Duration.ofDays(36_500);

  private record PendingPods(List<Pod> pods, List<Pod> heldByQuota) implements Demand {}

  private record Proposal(
      Map<String, Integer> counts, List<Node> nodes, List<Pod> starts, List<Pod> unmet)
      implements NodeProposal {}

  /** Empty once the dispatcher has it. */
  private List<QueueSpec> initial;

  private volatile @Nullable DispatcherAccess dispatcher;

  LiveQueues(List<Queue> topLevel) {
    initial = checked(topLevel);
  }

  @Override
  protected void attach(DispatcherAccess to) {
    checkState(dispatcher == null, "these queues serve another dispatcher; make new ones for each");
    dispatcher = to;
    to.changePolicy(none -> policyOf(new TreeSpec(initial, null, false)));
    initial = List.of();
  }

  @Override
  public void update(List<Queue> topLevel) {
    requireNoNulls(topLevel, "topLevel");
    List<QueueSpec> specs = checked(topLevel);
    change(old -> new TreeSpec(specs, old.halfLife(), old.reclaimsFairShare()));
  }

  @Override
  public void setUsageHalfLife(Duration halfLife) {
    requireNonNull(halfLife, "halfLife");
    checkArgument(
        halfLife.compareTo(Duration.ofSeconds(1)) >= 0
            && halfLife.compareTo(LONGEST_HALF_LIFE) <= 0,
        "usageHalfLife is %s; use one second to 100 years",
        halfLife);
    change(old -> new TreeSpec(old.topLevel(), halfLife, old.reclaimsFairShare()));
  }

  @Override
  public void clearUsageHalfLife() {
    change(old -> new TreeSpec(old.topLevel(), null, old.reclaimsFairShare()));
  }

  @Override
  public void setReclaimFairShare(boolean value) {
    change(old -> new TreeSpec(old.topLevel(), old.halfLife(), value));
  }

  private void change(UnaryOperator<TreeSpec> change) {
    dispatcher()
        .changePolicy(
            policy -> {
              TreeSpec old = treeOf(policy).spec();
              TreeSpec next = change.apply(old);
              return next.equals(old) ? policy : policyOf(next);
            });
  }

  @Override
  public List<String> warnings() {
    return IdleLimits.find(
        dispatcher().inspect((policy, jobs) -> treeOf(policy).spec()).topLevel(),
        dispatcher().offered());
  }

  private static QueueTree treeOf(SharingPolicy policy) {
    return (QueueTree) requireNonNull(policy.usage());
  }

  @Override
  public List<QueueUsage> usage() {
    return dispatcher().inspect((policy, jobs) -> new UsageReport(treeOf(policy), jobs).rows());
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

  private static List<QueueSpec> checked(List<Queue> topLevel) {
    Queue.checkSiblings("the top level", topLevel);
    return specsOf(topLevel);
  }

  private static SharingPolicy policyOf(TreeSpec spec) {
    QueueTree tree = new QueueTree(spec, FairShareOrder.SIBLINGS);
    return new SharingPolicy(
        new FairShareOrder(tree),
        new QueueQuotas(tree),
        new QueuePreemption(tree),
        new FairShares(tree),
        tree);
  }

  private static List<QueueSpec> specsOf(List<Queue> queues) {
    return queues.stream()
        .map(
            q ->
                new QueueSpec(
                    q.name(),
                    q.guaranteed(),
                    q.max(),
                    q.maxPerUser(),
                    q.maxGangsPerUser(),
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
