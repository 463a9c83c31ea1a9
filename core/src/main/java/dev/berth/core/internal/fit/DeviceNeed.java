package dev.berth.core.internal.fit;

import dev.berth.core.internal.ledger.Inventory;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * One request, or one of its alternatives, on one node, and the devices that a search has given it.
 */
final class DeviceNeed {
  /** A constraint of one claim, and the values that its devices have so far. */
  static final class Rule {
    final DeviceClaim.Constraint constraint;
    final int[] values;
    private final int[] uses;
    private int devices;

    Rule(DeviceClaim.Constraint constraint, Inventory inventory) {
      this.constraint = constraint;
      values = inventory.values(constraint.attribute());
      uses = new int[values.length];
    }

    boolean allows(int device) {
      int value = values[device];
      return value >= 0 && uses[value] == (constraint.distinct() ? 0 : devices);
    }

    void count(int device, int sign) {
      uses[values[device]] += sign;
      devices += sign;
    }
  }

  final int pod;
  final DeviceClaim claim;

  /** As {@code request} or {@code request/alternative}. */
  final String name;

  final DeviceRequest request;
  final int[] candidates;
  final List<Rule> rules = new ArrayList<>(1);
  final int count;

  /**
   * By position among the candidates: whether it has the device, and how often that is ruled out.
   */
  final boolean[] has;

  final int[] bans;
  final long allowedCards;

  /** The cards to take if it can. */
  long preferredCards;

  int missing;

  DeviceNeed(
      int pod,
      DeviceClaim claim,
      String name,
      DeviceRequest request,
      Inventory inventory,
      long allowedCards) {
    this.pod = pod;
    this.claim = claim;
    this.name = name;
    this.request = request;
    this.allowedCards = allowedCards;
    candidates = inventory.matches(request).devices();
    count = request.takesAll() ? Math.max(request.count(), candidates.length) : request.count();
    missing = count;
    has = new boolean[candidates.length];
    bans = new int[candidates.length];
  }

  /** Takes those of its claim's rules that concern it. */
  void obey(String parent, List<Rule> ofClaim) {
    for (Rule rule : ofClaim) {
      Set<String> named = rule.constraint.requests();
      if (named.isEmpty() || named.contains(parent) || named.contains(name)) {
        rules.add(rule);
      }
    }
  }

  /** Whether it could take one more, at this position among its candidates. */
  boolean isOpen(int at, DeviceUse use) {
    int device = candidates[at];
    if (has[at] || bans[at] > 0) {
      return false;
    }
    for (int i = 0; i < rules.size(); i++) {
      if (!rules.get(i).allows(device)) {
        return false;
      }
    }
    return request.adminAccess() || isFree(device, use);
  }

  /** Counts the open candidates, up to a limit. */
  int open(DeviceUse use, int limit) {
    int found = 0;
    for (int at = 0; at < candidates.length && found < limit; at++) {
      found += isOpen(at, use) ? 1 : 0;
    }
    return found;
  }

  int[] openDevices(DeviceUse use) {
    return IntStream.range(0, candidates.length)
        .filter(at -> isOpen(at, use))
        .map(at -> candidates[at])
        .toArray();
  }

  /** The free candidates on its cards, whatever its rules and bans. */
  int[] freeDevices(DeviceUse use) {
    return Arrays.stream(candidates).filter(device -> isFree(device, use)).toArray();
  }

  private boolean isFree(int device, DeviceUse use) {
    int card = use.table.card[device];
    return (card < 0 || (allowedCards >> card & 1) != 0) && use.isFree(device);
  }

  /** Whether all that another need can take is among its own {@link #freeDevices}. */
  boolean covers(DeviceNeed other) {
    return !other.request.adminAccess()
        && (other.allowedCards & ~allowedCards) == 0
        && Arrays.equals(candidates, other.candidates);
  }

  /** Takes a candidate, or with a sign of -1 gives it back. */
  void take(int at, int sign, DeviceUse use) {
    has[at] = sign > 0;
    missing -= sign;
    for (int i = 0; i < rules.size(); i++) {
      rules.get(i).count(candidates[at], sign);
    }
    if (!request.adminAccess()) {
      use.take(candidates[at], sign);
    }
  }

  /** Whether the two could swap any of their devices. */
  boolean isLike(DeviceNeed other) {
    return equals(other)
        || (Arrays.equals(candidates, other.candidates)
            && allowedCards == other.allowedCards
            && rules.equals(other.rules)
            && !request.adminAccess()
            && !other.request.adminAccess());
  }
}
