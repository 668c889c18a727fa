/* From an image's pixels to a volume: the mean of all components over each box of voxels. */

kernel void ingest(global const in_t *source, global float2 *volume, vx_ingest_args args) {
    const int y = get_global_id(1), z = get_global_id(2);
    if (y >= args.size[1] || z >= args.size[2])
        return;
    const int2 start = (int2)(y * args.factor[1], z * args.factor[2]);
    global float2 *row = volume + args.first + ((long)z * args.size[1] + y) * args.size[0];
    for (int x = get_global_id(0); x < args.size[0]; x += get_global_size(0)) {
        float sum = 0;
        int count = 0, all = 0;
        for (int k = start.y; k < start.y + args.factor[2] && k < args.source_size[2]; k++)
            for (int j = start.x; j < start.x + args.factor[1] && j < args.source_size[1]; j++)
                for (int i = x * args.factor[0];
                     i < (x + 1) * args.factor[0] && i < args.source_size[0]; i++)
                    for (int c = 0; c < args.components; c++) {
                        const float value =
                            (float)to_real(source[args.offset + i * args.stride[0] +
                                                  j * args.stride[1] + k * args.stride[2] + c]);
                        const bool counts = args.is_mask ? value > 0 || value < 0
                                                         : value >= args.lowest && value <= 1e30f;
                        sum += counts ? value : 0;
                        count += counts;
                        all++;
                    }
        if (!args.is_mask)
            row[x] = count ? (float2)(sum / count, 1) : (float2)(args.lowest, VX_MISSING_WEIGHT);
        else if (row[x].y > 0)
            row[x].y = (float)count / all;
    }
}
