/* The points of splines, in their bodies' coordinates. */

typedef struct spline_span {
    int at[4];
    float weight[4];
} spline_span;

VX_INLINE spline_span span_at(int count, bool periodic, float x) {
    const int degree = periodic ? 3 : min(count - 1, 3), spans = periodic ? count : count - degree;
    x = (periodic ? x - floor(x) : clamp(x, 0.0f, 1.0f)) * spans;
    const int k = clamp((int)x, 0, spans - 1);
    spline_span span = {{0}, {1, 0, 0, 0}};
    /* The Cox-de Boor recurrence. */
#pragma unroll
    for (int d = 1; d <= 3; d++) {
        if (d > degree)
            continue;
        float carried = 0;
#pragma unroll
        for (int r = 0; r < d; r++) {
            const int low = periodic ? k + r + 1 - d : max(k + r + 1 - d, 0);
            const int high = periodic ? k + r + 1 : min(k + r + 1, spans);
            const float share = span.weight[r] * (high - low == 1   ? 1
                                                  : high - low == 2 ? 0.5f
                                                                    : 1 / 3.0f);
            span.weight[r] = carried + (high - x) * share;
            carried = (x - low) * share;
        }
        span.weight[d] = carried;
    }
#pragma unroll
    for (int r = 0; r < 4; r++) {
        const int at = periodic ? k + r - 1 : min(k + r, count - 1);
        span.at[r] = at < 0 ? at + count : at >= count ? at - count : at;
    }
    return span;
}

VX_INLINE float4 point_in_time(global const float4 *point, int stride, const spline_span *time) {
    if (stride == 0)
        return *point;
    float4 sum = 0;
#pragma unroll
    for (int r = 0; r < 4; r++)
        sum += time->weight[r] * point[time->at[r] * stride];
    return sum;
}

/* Written so that a ring of equal control points, a pole, gives one and the same point. */
VX_INLINE float4 point_in_row(global const float4 *row, int stride, const spline_span *u,
                              const spline_span *time) {
    const float4 first = point_in_time(row + u->at[0], stride, time);
    float4 sum = 0;
#pragma unroll
    for (int r = 1; r < 4; r++)
        sum += u->weight[r] * (point_in_time(row + u->at[r], stride, time) - first);
    return first + sum;
}

/* Too long to inline at each use, and so not a float3: see VX_INLINE. */
static float4 spline_point(global const vx_body *body, global const float4 *points, float u,
                           float v, float time) {
    const spline_span along = span_at(body->count[0], body->periodic[0], u);
    const spline_span across = span_at(body->count[1], body->periodic[1], v);
    const spline_span when = span_at(body->count[2], body->periodic[2], time);
    const int stride = body->count[2] > 1 ? body->count[0] * body->count[1] : 0;
    float4 sum = 0;
#pragma unroll
    for (int r = 0; r < 4; r++)
        if (across.weight[r] != 0)
            sum += across.weight[r] *
                   point_in_row(points + body->first_point + across.at[r] * body->count[0], stride,
                                &along, &when);
    return sum;
}

/* u runs along the curve, and v round its tube. */
VX_INLINE float3 tube_point(global const vx_body *body, global const float4 *points, float u,
                            float v, float time) {
    const float3 centre = spline_point(body, points, u, 0, time).xyz;
    if (body->radius == 0)
        return centre;
    /* A longer chord gives the direction where repeated control points halt the curve. */
    float3 chord = 0;
    for (float step = 1.0f / 256 / body->count[0]; step < 1 && dot(chord, chord) < 1e-10f;
         step *= 4)
        chord = spline_point(body, points, u + step, 0, time).xyz -
                spline_point(body, points, u - step, 0, time).xyz;
    const float3 aside = (float3)(body->aside[0], body->aside[1], body->aside[2]);
    const float3 normal = normalize(cross(chord, aside)),
                 binormal = normalize(cross(chord, normal));
    return centre + body->radius * (cospi(2 * v) * normal + sinpi(2 * v) * binormal);
}

VX_INLINE float fraction(int step, int steps) {
    return step == 0 ? 0 : step == steps ? 1 : (float)step / steps;
}

/* A vertex of a spline's net, short of the caps. */
VX_INLINE float3 net_point(global const vx_body *body, global const float4 *points, int vertex,
                           float time) {
    const vx_net net = body->net;
    const int ring = vertex / net.samples[0];
    const float around = fraction(vertex - ring * net.samples[0], net.samples[0]);
    const float along = fraction(ring, net.samples[1] - net.capped);
    return body->form == VX_FORM_CURVE ? tube_point(body, points, along, around, time)
                                       : spline_point(body, points, around, along, time).xyz;
}

VX_INLINE float4 apply_rows(const float16 rows, float3 p) {
    return rows.s37bf + p.x * rows.s048c + p.y * rows.s159d + p.z * rows.s26ae;
}

/* The body that a vertex, or a triangle, belongs to. */
VX_INLINE int owner_of(global const vx_body *bodies, int count, int index, bool of_triangle) {
    int low = 0;
    for (int high = count; high - low > 1;) {
        const int middle = (low + high) / 2;
        const int first = of_triangle ? bodies[middle].first_triangle : bodies[middle].first_vertex;
        low = first <= index ? middle : low;
        high = first <= index ? high : middle;
    }
    return low;
}

/* Each vertex is computed once for all of its triangles, so that they meet exactly. */
kernel void place_vertices(global const vx_body *bodies, global const float4 *points,
                           global const vx_sight *sights, global const vx_fan *fans,
                           global float4 *vertices, vx_window window) {
    const int index = get_global_id(0);
    if (index >= window.vertex_count)
        return;
    const int owner = owner_of(bodies, window.body_count, index, false);
    global const vx_body *body = bodies + owner;
    const int vertex = index - body->first_vertex;
    float3 point;
    if (body->form == VX_FORM_MESH)
        point = points[body->first_point + vertex].xyz;
    else if (vertex < body->net.samples[0] * body->net.samples[1])
        point = net_point(body, points, vertex, fans[window.first_view].time);
    else
        return;
    global const vx_sight *sight = sights + window.first_view * window.body_count + owner;
    vertices[index] = apply_rows(vload16(0, sight->project), point);
}

kernel void place_caps(global const vx_body *bodies, global float4 *vertices, vx_window window) {
    const int owner = get_global_id(0) / 2, end = get_global_id(0) % 2;
    if (owner >= window.body_count || !bodies[owner].net.capped)
        return;
    const vx_net net = bodies[owner].net;
    vertices += bodies[owner].first_vertex;
    global const float4 *ring = vertices + end * net.samples[0] * (net.samples[1] - 1);
    float4 sum = 0;
    for (int i = 1; i < net.samples[0]; i++)
        sum += ring[i] - ring[0];
    vertices[net.samples[0] * net.samples[1] + end] = ring[0] + sum / net.samples[0];
}
