package dev.berth.core.internal.fit;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.DeviceTable;
import dev.berth.core.internal.ledger.HeldDevices;
import dev.berth.core.internal.ledger.Inventory;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.GpuChooser;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Fits device claims onto one node. It tries alternatives in their order, the earlier request's
 * first, and gives up as "no" after {@link #MAX_STEPS}.
 */
public final class DeviceFit {
  private static final int MAX_STEPS = 20_000;

  /** A request, and which of its alternatives is being tried; -1 while that is open. */
  private static final class Choice {
    final int pod;
    final DeviceClaim claim;
    final DeviceRequest request;
    int alternative = -1;

    Choice(int pod, DeviceClaim claim, DeviceRequest request) {
      this.pod = pod;
      this.claim = claim;
      this.request = request;
    }
  }

  private final NodeState node;

  private final long[] allowed;

  /** The most thousandths of cards that the devices may cost together. */
  private long mostCost = Long.MAX_VALUE;

  private final List<Choice> choices = new ArrayList<>();

  /** Those of the last pod that stand for no device request. The other pods have theirs already. */
  private final List<GpuClaim> stated;

  private List<DeviceNeed> needs = List.of();
  private int stepsLeft = MAX_STEPS;
  private int stepsSpent;

  private DeviceFit(NodeState node, List<Pod> pods, long... allowed) {
    this.node = node;

    this.allowed = allowed;
    stated = statedClaims(pods.get(pods.size() - 1));
    for (int pod = 0; pod < pods.size(); pod++) {
      for (DeviceClaim claim : pods.get(pod).deviceClaims()) {
        for (DeviceRequest request : claim.requests()) {
          choices.add(new Choice(pod, claim, request));
        }
      }
    }
  }

  private static DeviceFit within(Pod pod, NodeState node, long allowed, long mostCost) {
    DeviceFit fit = new DeviceFit(node, List.of(pod), allowed);
    fit.mostCost = mostCost;
    return fit;
  }

  /** The claims for cards that stand for no device request. They come first. */
  public static List<GpuClaim> statedClaims(Pod pod) {
    List<GpuClaim> claims = pod.gpuClaims();
    int end = claims.size();
    while (end > 0 && claims.get(end - 1).deviceRequest().isPresent()) {
      end--;
    }
    return claims.subList(0, end);
  }

  /** Whether all of a pod's claims fit, with cards among those allowed. */
  static boolean fits(Pod pod, NodeState node, long allowed) {
    return CardFit.eachFits(pod.gpuClaims(), node, allowed)
        && node.fitMemo()
            .fits(pod, allowed, () -> new DeviceFit(node, List.of(pod), allowed).decide(0));
  }

  /**
   * Returns the sum of the positions of the alternatives that the pod would get, or -1 if it does
   * not fit with devices that cost at most so many thousandths of cards.
   */
  public static int fallbacks(Pod pod, NodeState node, long allowed, long mostCost) {
    DeviceFit fit = within(pod, node, allowed, mostCost);
    return fit.decide(0)
        ? fit.choices.stream().mapToInt(it -> Math.max(0, it.alternative)).sum()
        : -1;
  }

  /** Returns the allocation of a pod that {@link CardFit#fits}. */
  public static Allocation allocate(Pod pod, NodeState node, long allowed, GpuChooser chooser) {
    return allocate(pod, node, allowed, Long.MAX_VALUE, chooser);
  }

  /** The same, for a pod that has {@link #fallbacks} within a cost. */
  public static Allocation allocate(
      Pod pod, NodeState node, long allowed, long mostCost, GpuChooser chooser) {
    DeviceFit fit = within(pod, node, allowed, mostCost);
    checkState(fit.decideBest(chooser), "pod %s does not fit node %s", pod.name(), node.name());
    HeldDevices devices = fit.devicesOf(0);
    List<GpuSet> cards = CardFit.choose(fit.stated, node, allowed & ~devices.cards(), chooser);
    return Allocation.of(pod, node, devices.withCardsOfRequests(pod, cards), devices);
  }

  /**
   * Chooses the devices of some of a node's allocations anew, so that one more pod fits beside
   * them.
   *
   * @param theirCards the cards that they may move to, or null if each must stay on its own
   * @param spent is told how many steps the search took
   * @return them in their order, or null if there is no way
   */
  public static @Nullable List<Allocation> makeRoom(
      NodeState node,
      List<Allocation> movable,
      @Nullable Long theirCards,
      Pod pod,
      long allowed,
      IntConsumer spent) {
    NodeState without = node;
    List<Pod> pods = new ArrayList<>();
    long[] cards = new long[movable.size() + 1];
    Arrays.fill(cards, allowed);
    for (Allocation each : movable) {
      without =
          without.without(each).with(each.on(node, each.gpusByClaim(), HeldDevices.NONE, false));
      cards[pods.size()] = theirCards == null ? each.held().cards() : theirCards;
      pods.add(each.pod());
    }
    pods.add(pod);
    DeviceFit fit = new DeviceFit(without, pods, cards);
    boolean fits = fit.decideBest(GpuChooser.tightest());
    spent.accept(fit.stepsSpent);
    return !fits
        ? null
        : IntStream.range(0, movable.size())
            .mapToObj(
                i -> movable.get(i).on(node, movable.get(i).gpusByClaim(), fit.devicesOf(i), false))
            .toList();
  }

  /**
   * Whether an allocation's own devices are free and still suit it, on a node that does not hold
   * it.
   */
  static boolean fitsOnItsDevices(Allocation allocation, NodeState node) {
    DeviceUse use = new DeviceUse(node);
    for (AllocatedDevice held : allocation.devices()) {
      int at = use.table.positionOf(held.device().name());
      if (at < 0 || !use.table.device(at).equals(held.device())) {
        return false;
      }
    }
    for (Device device : allocation.held().occupied()) {
      int at = use.table.positionOf(device.name());
      if (!use.isFree(at)) {
        return false;
      }
      use.take(at, 1);
    }
    return Iterables.all(
        allocation.pod().deviceClaims(), claim -> hasAllThatMatch(allocation, claim, node));
  }

  /** The node may have gained devices since a request for all of them was met. */
  private static boolean hasAllThatMatch(Allocation allocation, DeviceClaim claim, NodeState node) {
    for (DeviceRequest request : claim.requests()) {
      boolean chooses = !request.alternatives().isEmpty();
      for (DeviceRequest option : chooses ? request.alternatives() : List.of(request)) {
        if (option.takesAll()) {
          String name = chooses ? request.name() + "/" + option.name() : request.name();
          long held =
              allocation.devices().stream()
                  .filter(
                      device ->
                          device.claim().equals(claim.name()) && device.request().equals(name))
                  .count();
          if (held > 0 && held < node.inventory().matches(option).devices().length) {
            return false;
          }
        }
      }
    }
    return true;
  }

  /** Settles the alternatives from this choice on. Those before it are known to leave a way. */
  private boolean decide(int from) {
    if (!solve(null)) {
      return false;
    }
    for (int i = from; i < choices.size(); i++) {
      Choice choice = choices.get(i);
      if (!choice.request.alternatives().isEmpty()) {
        for (choice.alternative = 0;
            choice.alternative < choice.request.alternatives().size();
            choice.alternative++) {
          if (decide(i + 1)) {
            return true;
          }
        }
        choice.alternative = -1;
        return false;
      }
    }
    return true;
  }

  private boolean decideBest(GpuChooser chooser) {
    if (!decide(0)) {
      return false;
    }
    List<DeviceNeed> anyWay = needs;
    stepsLeft = MAX_STEPS;
    if (!solve(chooser)) {
      needs = anyWay;
    }
    return true;
  }

  /**
   * Searches for the requests whose alternative is settled. With a chooser it looks for good
   * devices.
   */
  private boolean solve(@Nullable GpuChooser chooser) {
    needs = new ArrayList<>(choices.size());
    if (stepsLeft-- <= 0 || !listNeeds()) {
      return false;
    }
    DeviceUse use = new DeviceUse(node);
    if (chooser != null) {
      needs.forEach(need -> need.preferredCards = preferredCards(need, use, chooser));
    }
    long forStated = allowed[allowed.length - 1];
    LongPredicate leavesEnough =
        taken ->
            (mostCost == Long.MAX_VALUE || leastCost() <= mostCost)
                && CardFit.fits(stated, node, forStated & ~taken);
    DeviceSearch search = new DeviceSearch(use, needs, chooser != null, leavesEnough, stepsLeft);
    boolean solved = leavesEnough.test(0) && search.solve();
    stepsSpent += stepsLeft - search.stepsLeft();
    stepsLeft = search.stepsLeft();
    return solved;
  }

  /** What the devices taken so far cost, with the least for those that are missing. */
  private long leastCost() {
    DeviceTable table = node.inventory().table();
    long cost = 0;
    for (DeviceNeed need : needs) {
      if (!need.request.adminAccess() || need.request.charged()) {
        cost += (long) need.missing * need.request.leastShare();
        for (int at = 0; at < need.candidates.length; at++) {
          cost += need.has[at] ? table.share[need.candidates[at]] : 0;
        }
      }
    }
    return cost;
  }

  /** Returns false if a claim would get more devices than it may. */
  private boolean listNeeds() {
    Inventory inventory = node.inventory();
    List<DeviceNeed.Rule> rules = List.of();
    Choice previous = null;
    int inClaim = 0;
    for (Choice choice : choices) {
      if (previous == null
          || previous.pod != choice.pod
          || !previous.claim.name().equals(choice.claim.name())) {
        rules = new ArrayList<>();
        for (DeviceClaim.Constraint constraint : choice.claim.constraints()) {
          rules.add(new DeviceNeed.Rule(constraint, inventory));
        }
        inClaim = 0;
      }
      previous = choice;
      DeviceRequest request = choice.request;
      if (request.alternatives().isEmpty() || choice.alternative >= 0) {
        DeviceRequest option =
            choice.alternative < 0 ? request : request.alternatives().get(choice.alternative);
        String name =
            choice.alternative < 0 ? request.name() : request.name() + "/" + option.name();
        DeviceNeed need =
            new DeviceNeed(choice.pod, choice.claim, name, option, inventory, allowed[choice.pod]);
        need.obey(request.name(), rules);
        needs.add(need);
        inClaim += need.count;
        if (inClaim > DeviceClaim.MAX_DEVICES) {
          return false;
        }
      }
    }
    return true;
  }

  /** The chooser knows nothing of geometry, so it has no say on partitions. */
  private long preferredCards(DeviceNeed need, DeviceUse use, GpuChooser chooser) {
    long open = need.request.leastShare() == 0 ? 0 : DeviceSearch.openCards(need, use);
    if (Long.bitCount(open) < need.count
        || need.request.adminAccess()
        || Arrays.stream(need.candidates)
            .anyMatch(at -> use.table.device(at).kind() == Device.Kind.PARTITION)) {
      return NodeRanker.ALL_GPUS;
    }
    GpuClaim claim = GpuClaim.of(need.count, need.request.leastShare(), 0);
    return chooser.choose(node, claim, GpuSet.ofBits(open)).bits();
  }

  private HeldDevices devicesOf(int pod) {
    DeviceTable table = node.inventory().table();
    List<AllocatedDevice> all = new ArrayList<>();
    List<Device> occupied = new ArrayList<>();
    List<Device> shared = new ArrayList<>(0);
    for (DeviceNeed need : needs) {
      for (int at = 0; need.pod == pod && at < need.candidates.length; at++) {
        if (need.has[at]) {
          Device device = table.device(need.candidates[at]);
          all.add(AllocatedDevice.of(need.claim.name(), need.name, device));
          if (!need.request.adminAccess()) {
            occupied.add(device);
          } else if (need.request.charged()) {
            shared.add(device);
          }
        }
      }
    }
    return new HeldDevices(List.copyOf(all), List.copyOf(occupied), List.copyOf(shared), Set.of());
  }
}
